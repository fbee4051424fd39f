# In .gitlab-ci.yml: include: [{ local: .gitlab/forge.yml }]
# With "Pipelines must succeed", this is the pre-push hook again, where --no-verify cannot skip it.
forge:
  # It needs git 2.38 or later, and whatever else your setup and test commands need.
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # Anything that npm can install: a version, a git URL or a tarball.
    FORGE_PACKAGE: forge-harness@__version__
  script:
    - npm install --global "$FORGE_PACKAGE"
    # This container is thrown away after the job, and no agent runs in it.
    - git config forge.sandbox off
    - forge queue --markdown --range "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD" > forge-queue.md
    - cat forge-queue.md
    - forge verify --range "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD"
  artifacts:
    when: always
    expose_as: forge queue
    paths: [forge-queue.md]
