# Name your model in evals/pytest.ini, and add its key as a secret of the repository.
name: ifevalcode
on:
  pull_request:
  # Pull requests read the base's replies from the cache of its own runs. GitHub drops a cache
  # that is unused for a week, so a run that costs nothing uses it twice a week.
  push:
    branches: ["main"]
  schedule:
    - cron: "17 4 * * 1,4"
permissions:
  contents: read
env:
  # What pip installs the plugin from, such as git+https://HOST/PATH.git@COMMIT.
  IFEVALCODE_SOURCE: ""
jobs:
  gate:
    runs-on: ubuntu-24.04
    env:
      BASE: ${{ github.base_ref || github.ref_name }}
      REPLIES: replies-${{ github.ref_name }}-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0} # for the base, and the commits that samples start from
      - uses: actions/setup-python@v6
        with: {python-version: "3.12"}
      - run: |
          pip install "${IFEVALCODE_SOURCE:?set it at the top of this workflow}"
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 # for bubblewrap
      - uses: actions/cache@v5
        with:
          path: ~/.cache/ifevalcode
          key: toolchains-${{ env.IFEVALCODE_SOURCE }}-${{ hashFiles('evals/*.*', '!evals/.*/**') }}
          restore-keys: toolchains-
      - name: Restore this pull request's replies
        if: github.base_ref
        uses: actions/cache/restore@v5
        with: {path: evals/.ifevalcode-cache, key: "${{ env.REPLIES }}", restore-keys: "replies-${{ github.ref_name }}-"}
      - name: Restore the base's replies
        uses: actions/cache/restore@v5
        with: {path: evals/.ifevalcode-cache, key: "${{ env.REPLIES }}", restore-keys: "replies-${{ env.BASE }}-"}
      - name: Gate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >
          pytest evals --ifevalcode-against="$BASE" --ifevalcode-max-cost=50
          --ifevalcode-html=report.html --ifevalcode-markdown="$GITHUB_STEP_SUMMARY"
      - name: Keep what was paid for, even if the gate fails
        if: always()
        uses: actions/cache/save@v5
        with: {path: evals/.ifevalcode-cache, key: "${{ env.REPLIES }}"}
      - if: always()
        uses: actions/upload-artifact@v6
        with: {name: ifevalcode, path: report.html}
