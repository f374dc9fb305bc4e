# Twenty tools of a support agent. policy.rego holds the same rules, less the daily caps, which need state.
webhook: { addr: "127.0.0.1:0" }
operators: [{ name: admin, token_env: SALLYPORT_OPERATOR_TOKEN }]
tool_gate:
  tools:
    - name: get_customer
    - name: list_invoices
    - name: read_calendar
    - name: search_docs
    - name: read_ticket
    - match: "mcp__github__get_*"
    - { name: read_file, on_mismatch: deny, args: { path: { glob: "/srv/docs/*.md" } } }
    - { name: fetch_page, on_mismatch: deny, args: { url: { regex: '^https://docs\.acme\.test/' } } }
    - {
        name: run_report,
        on_mismatch: deny,
        args: { report: { one_of: [sales, churn, usage] }, rows: { min: 1, max: 1000 } },
      }
    - { name: post_to_slack, args: { channel: { glob: "#ops-*" } } }
    - { name: create_ticket, args: { priority: { one_of: [low, normal] } } }
    - { name: close_ticket, on_mismatch: deny, args: { ticket: { regex: "^T-[0-9]+$" } } }
    - { name: book_meeting, args: { minutes: { min: 15, max: 120 } } }
    - { name: deploy, args: { environment: { equals: staging } } }
    - name: send_email
      max_calls_per_day: 1000000000
      args:
        to: { recipients: { domains: [acme.test], subdomains: false } }
    - name: create_invoice
      on_mismatch: deny
      args:
        currency: { one_of: [USD, EUR] }
        amount: { min: 0.01, review_above: 1000, max: 10000, max_per_day: 1000000000000 }
    - name: refund
      on_mismatch: deny
      max_calls_per_day: 1000000000
      args:
        currency: { one_of: [USD, EUR] }
        amount: { min: 0.01, review_above: 100, max: 1000, max_per_day: 1000000000000 }
    - { name: cancel_subscription, require_approval: true }
    - { name: create_payout, risk: high }
    - { name: update_bank_account, risk: high }
