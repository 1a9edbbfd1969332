# Add your provider's key as a secret. Runs on the main branch cache its replies for pull requests.
name: ifevalcode
on:
  pull_request:
  push: {branches: ["main"]}
  schedule: [{cron: "17 4 * * 1,4"}] # GitHub drops a cache that is unused for a week
permissions: {contents: read}
env:
  IFEVALCODE_SOURCE: "" # what pip installs, such as git+https://HOST/PATH.git@COMMIT
  BASE: ${{ github.base_ref || github.ref_name }}
  RUN: ${{ github.ref_name }}:${{ github.run_id }}-${{ github.run_attempt }}
jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - {uses: actions/checkout@v5, with: {fetch-depth: 0}}
      - {uses: actions/setup-python@v6, with: {python-version: "3.12"}}
      - run: pip install "${IFEVALCODE_SOURCE:?set it at the top of this workflow}"
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 # for bubblewrap
      - uses: actions/cache@v5
        with: {path: ~/.cache/ifevalcode, key: "tools-${{ env.IFEVALCODE_SOURCE }}-${{ hashFiles('evals/*.*', '!evals/.*/**') }}", restore-keys: tools-}
      - uses: actions/cache/restore@v5 # this branch's replies
        with: {path: evals/.ifevalcode-cache, key: "replies-${{ env.RUN }}", restore-keys: "replies-${{ github.ref_name }}:"}
      - uses: actions/cache/restore@v5 # the base's
        with: {path: evals/.ifevalcode-cache, key: "replies-${{ env.RUN }}", restore-keys: "replies-${{ env.BASE }}:"}
      - run: pytest evals --ifevalcode-against="$BASE" --ifevalcode-max-cost=50 --ifevalcode-html=report.html --ifevalcode-markdown="$GITHUB_STEP_SUMMARY"
        env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}", ANTHROPIC_API_KEY: "${{ secrets.ANTHROPIC_API_KEY }}", GEMINI_API_KEY: "${{ secrets.GEMINI_API_KEY }}"}
      - {if: always(), uses: actions/cache/save@v5, with: {path: evals/.ifevalcode-cache, key: "replies-${{ env.RUN }}"}}
      - {if: always(), uses: actions/upload-artifact@v6, with: {name: ifevalcode, path: report.html}}
