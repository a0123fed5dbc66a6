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
  binary:
    description: A glovebox outside the workspace, to run instead of building this action's own revision.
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
        GATE_BINARY: ${{ inputs.binary }}
