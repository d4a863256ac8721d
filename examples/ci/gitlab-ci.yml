# SSH_KEY, KNOWN_HOSTS and DEPLOY_AGE_KEY_FILE are CI/CD variables of the type File.
# COMMENT_TOKEN is an access token with the `api` scope. The image also needs curl.
default:
  image: registry.example.com/ops/deploy

.login:
  before_script:
    - install -D -m 600 "$SSH_KEY" ~/.ssh/id_ed25519
    - install -m 600 "$KNOWN_HOSTS" ~/.ssh/known_hosts

# The merge request's own code gets the credentials, so someone starts this job after reading it.
plan:
  extends: .login
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: true
  script:
    - deploy plan inventory.lua --markdown plan.md
  after_script:
    - >
      curl --fail --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@plan.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"

# Needs no credentials. facts.json is in the repository: commit the drift job's artifact from time to time.
replay:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - deploy check inventory.lua
    - deploy plan inventory.lua --replay facts.json --markdown plan.md
  artifacts:
    when: always
    expose_as: plan
    paths: [plan.md]

run:
  extends: .login
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: production
  resource_group: production
  script:
    - deploy run inventory.lua --yes --report report.json --junit report.xml
  artifacts:
    when: always
    paths: [report.json]
    reports:
      junit: report.xml

# Add a nightly pipeline schedule for the default branch.
drift:
  extends: .login
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - deploy plan inventory.lua --exit-code --record facts.json --junit report.xml
  artifacts:
    when: always
    paths: [facts.json]
    reports:
      junit: report.xml
