# Gates each merge request on GitLab. Copy it into .gitlab-ci.yml.
# It has not been run on GitLab: the tests run its script in a local clone.
#
# Set two CI/CD variables: your provider's key (masked), and EVALFENCE_SOURCE, which is what pip installs,
# such as git+https://HOST/OWNER/evalfence@COMMIT.
evalfence:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # `check --base` evaluates the merge base, which a shallow clone may lack.
    GIT_DEPTH: "0"
  before_script:
    - pip install "$EVALFENCE_SOURCE"
  script:
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - evalfence check --base FETCH_HEAD --junit evalfence.xml --html evalfence.html
  artifacts:
    when: always
    paths:
      - evalfence.html
    reports:
      junit: evalfence.xml
