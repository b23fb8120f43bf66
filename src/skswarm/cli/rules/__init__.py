"""``skswarm rules``, and the job that ``skswarm scorecard`` shares with it."""
