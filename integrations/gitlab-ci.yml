# A GitLab job that gates merge requests. Its variables:
#   GLOVEBOX_REPOSITORY, GLOVEBOX_COMMIT  glovebox's git URL, and the full id of the commit to run
#   GLOVEBOX_ARCHIVE, GLOVEBOX_SHA256     a release archive and its checksum; without them, the commit is built
#   GLOVEBOX_APPROVERS                    the user names of those who may approve a finding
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
    - cd /
    - apt-get update -q && apt-get install -qy jq
    - git clone --quiet --no-checkout -- "$GLOVEBOX_REPOSITORY" /opt/glovebox
    - git -C /opt/glovebox checkout --quiet --detach "$GLOVEBOX_COMMIT"
    - /opt/glovebox/integrations/gitlab-job
