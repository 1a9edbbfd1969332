# Set IFEVALCODE_SOURCE below, and add the secret OPENAI_API_KEY in the repository's settings.
# Then make the baseline with the Gate step's model, and commit it:
#   pytest -n auto --ifevalcode-model=MODEL --ifevalcode-epochs=5 --ifevalcode-temperature=1 \
#     --ifevalcode-dataset=evals --ifevalcode-rules=evals/rules.yaml \
#     --ifevalcode-save=evals/baseline.jsonl
# Use the temperature that you use in production. At 0, the epochs hardly differ.
name: ifevalcode
on:
  pull_request:
  push:
    branches: [main] # pull requests can read the caches of main
permissions:
  contents: read
env:
  # What pip installs the plugin from, such as git+https://HOST/PATH.git@COMMIT.
  IFEVALCODE_SOURCE: ""
jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # mined samples start from old commits
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          pip install "${IFEVALCODE_SOURCE:?set it at the top of this workflow}"
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 # for bubblewrap
      - name: Keep the toolchains
        uses: actions/cache@v5
        with:
          path: ~/.cache/ifevalcode
          key: ifevalcode-toolchains-${{ env.IFEVALCODE_SOURCE }}-${{ hashFiles('evals/**', '!evals/baseline*') }}
      - name: Restore replies and verdicts
        uses: actions/cache/restore@v5
        with:
          path: .ifevalcode-cache
          key: ifevalcode-replies-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ifevalcode-replies-
      - name: Gate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # The first line leaves out what needs the repository's own packages; ifevalcode_* ini keys
        # still count. If conftest.py has ifevalcode hooks, install those and drop --noconftest.
        run: >
          pytest --noconftest -o addopts= -o required_plugins= -o filterwarnings= -o strict_config=false
          -n auto --ifevalcode-model=openai/gpt-6.2-sol --ifevalcode-max-cost=5
          --ifevalcode-epochs=5 --ifevalcode-temperature=1 --ifevalcode-min-coverage=100
          --ifevalcode-dataset=evals --ifevalcode-rules=evals/rules.yaml
          --ifevalcode-compare=evals/baseline.jsonl --ifevalcode-save=results.jsonl
          --ifevalcode-html=report.html --ifevalcode-markdown="$GITHUB_STEP_SUMMARY"
      - name: Keep what was paid for, even if the gate fails
        if: always()
        uses: actions/cache/save@v5
        with:
          path: .ifevalcode-cache
          key: ifevalcode-replies-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: ifevalcode
          path: |
            report.html
            results.jsonl
