# A GitLab job that gates merge requests. Set GLOVEBOX_REPOSITORY to glovebox's git URL, and
# GLOVEBOX_COMMIT to the full id of the commit to run.
glovebox:
  image: rust:1.94
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  # Neither a default script nor a cache may run or supply anything from the merge request.
  inherit:
    default: false
  script:
    # Cargo and rustup obey files in the working directory.
    - cd /
    - cargo install --locked --root /opt/glovebox --git "$GLOVEBOX_REPOSITORY" --rev "$GLOVEBOX_COMMIT" glovebox
    # A fork's `origin` is not the target, whose tip has the policy.
    - git -C "$CI_PROJECT_DIR" fetch --no-tags "$CI_MERGE_REQUEST_PROJECT_URL.git" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/glovebox/base"
    - /opt/glovebox/bin/glovebox gate "$CI_PROJECT_DIR" --base refs/glovebox/base
