name: glovebox gate
description: Judges whether a repository or a pull request is safe to hand to a coding agent.
inputs:
  path:
    description: The checkout to judge.
    default: .
  base:
    description: Judge only what was added since the merge base with this revision. Empty judges everything.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  head:
    description: Judge this revision instead of the working tree.
  policy:
    description: The policy file. By default, .glovebox.toml at the base.
  mode:
    description: strict or advisory.
  sensitivity:
    description: low, medium or high.
  sarif-file:
    description: Also write SARIF to this path.
  accept:
    description: Fingerprints that pass, separated by spaces or commas.
  token:
    description: Reads the pull request's comments, in which a maintainer approves findings. Empty turns that off.
    default: ${{ github.token }}
  sha256:
    description: The checksum of the release archive to run. Without it or `binary`, this action's own revision is built.
  archive:
    description: The address of that archive. By default, this version's release in the action's own repository.
  binary:
    description: A glovebox outside the workspace, to run instead.
outputs:
  verdict:
    description: pass, fail, untrusted or blocked.
    value: ${{ steps.gate.outputs.verdict }}
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github-action"'
      env:
        GATE_PATH: ${{ inputs.path }}
        GATE_BASE: ${{ inputs.base }}
        GATE_HEAD: ${{ inputs.head }}
        GATE_POLICY: ${{ inputs.policy }}
        GATE_MODE: ${{ inputs.mode }}
        GATE_SENSITIVITY: ${{ inputs.sensitivity }}
        GATE_SARIF_FILE: ${{ inputs.sarif-file }}
        GATE_ACCEPT: ${{ inputs.accept }}
        GATE_TOKEN: ${{ inputs.token }}
        GATE_SHA256: ${{ inputs.sha256 }}
        GATE_ARCHIVE: ${{ inputs.archive }}
        GATE_BINARY: ${{ inputs.binary }}
        GATE_ACTION_REPOSITORY: ${{ github.action_repository }}
        GATE_EVENT_BASE: ${{ github.event.pull_request.base.sha }}
        GATE_PULL_REQUEST: ${{ github.event.pull_request.number }}
        GATE_QUEUE_REF: ${{ github.event.merge_group.head_ref }}
