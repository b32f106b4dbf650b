name: Send reminders
on:
  schedule:
    - cron: "17 7 * * MON-FRI"
jobs:
  send:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: npm start
        working-directory: apps/reminders
