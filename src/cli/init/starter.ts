export const STARTER = `tool_gate:
  # A tool that is not listed is denied. Replace these examples with your agent's tools.
  # Try a rule without a server:  sallyport gate check refund --args '{"amount": 250}'
  tools:
    # Listed, so allowed.
    - name: read_calendar

    # A human sees every call:  sallyport pending
    - name: send_email
      require_approval: true

    # A call that fits is allowed. Any other goes to a human.
    - name: post_to_slack
      args:
        channel: {glob: "#ops-*"}

    # A call that does not fit is denied, and nobody is asked.
    - name: refund
      on_mismatch: deny
      max_calls_per_day: 50
      args:
        amount:
          min: 0
          review_above: 100    # above this, a human decides
          max: 1000            # the most for one call
          max_per_day: 5000    # the most for all calls in a UTC day
`;
