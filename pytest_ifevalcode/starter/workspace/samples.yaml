# Model-written tasks in the small repository beside this file.
defaults:
  repo: tally
  language: python
  tools: [python=3.12, pytest]
  run: python -m pytest --junitxml=report.xml
  report: report.xml
samples:
  - id: lost-cents
    tags: [fix]
    prompt: >
      Splitting 10.00 among three people loses a cent. Make the shares add up: the first people in
      the given order each pay one of the spare cents.
    show: [tally/shares.py]
    hidden: hidden/lost-cents
    reference: references/lost-cents.patch
    rules: [{max-function-length: 8}]

  - id: negative-amounts
    tags: [fix]
    prompt: A debt of 5 cents is shown as "-1.95". It should be "-0.05".
    show: [tally/money.py, tally/report.py]
    hidden: hidden/negative-amounts
    reference: references/negative-amounts.patch
    rules: [{forbidden-calls: [float, round]}]

  - id: strict-parsing
    tags: [fix]
    prompt: >
      parse_amount reads "1.5" as 105 cents. Make it take digits, with an optional point and one or
      two decimals, and raise ValueError for any other text.
    show: [tally/money.py]
    hidden: hidden/strict-parsing
    reference: references/strict-parsing.patch
    rules: [{forbidden-calls: [float, round]}]

  - id: rename-totals
    tags: [refactoring]
    prompt: Rename the function totals to balances everywhere. Leave no alias behind.
    show: [tally/*.py]
    hidden: hidden/rename-totals
    reference: references/rename-totals.patch
    rules: [{max-line-length: 88}]

  - id: settle-up
    tags: [feature]
    prompt: >
      Add tally/settle.py with payments(owed). It takes what totals returns, whose sum is zero, and
      leaves that unchanged. It gives a list of (debtor, creditor, cents) that brings everyone to
      zero, with fewer payments than there are people.
    show: [tally/ledger.py]
    hidden: hidden/settle-up
    reference: references/settle-up.patch
    rules: [doc-comments, no-recursion]

  - id: csv
    tags: [feature]
    prompt: >
      Add as_csv(expenses) to tally/report.py. It returns CSV with the header "payer,amount" and a
      row for each expense, in order. Amounts look like 12.50, and each line ends in "\n".
    show: [tally/report.py, tally/ledger.py]
    hidden: hidden/csv
    reference: references/csv.patch
    rules: [doc-comments]
    turns:
      - prompt: Give as_csv a parameter called delimiter, which is a comma by default.
        show: [tally/report.py]
        hidden: hidden/csv-delimiter
        reference: references/csv-delimiter.patch
