export const BILLING = `tool_gate:
  # A tool that is not listed is denied. Rename these to match your agent's tools.
  # Try a rule without a server:  sallyport gate check refund --args '{"amount": 250, "currency": "USD"}'
  guards:
    # Once a run has read a ticket or a note, an address, account or link must come from the user or
    # from a trusted field, or a human decides. These tools need a run_id: see docs/provenance.md.
    - kind: provenance
      tools: [send_email, create_invoice, create_payout, update_bank_account]
      destinations:
        send_email: {to: email, cc: email, bcc: email, subject: links, body: links}
        create_invoice: {customer_id: customer}
        create_payout: {account: account}
        update_bank_account: {account: account}
      trusted:
        - {tools: [get_customer], fields: {/id: customer, /email: email}}
        - {tools: [list_customers], fields: {/*/id: customer, /*/email: email}}
      known:
        email: ["@example.com"]
        url: [example.com]

  result_guards:
    - {kind: injection}          # withholds a ticket or note that gives the agent orders
    - {kind: secret}

  tools:
    - name: get_customer
    - match: "get_*"
    - match: "list_*"

    - name: refund
      on_mismatch: deny
      max_calls_per_day: 50
      args:
        currency: {one_of: [USD, usd]}    # the amounts below are in whole units of this currency
        amount: {min: 0.01, review_above: 100, max: 1000, max_per_day: 5000}

    - name: create_invoice
      on_mismatch: deny
      args:
        currency: {one_of: [USD, usd]}
        amount: {min: 0.01, review_above: 1000, max: 10000, max_per_day: 50000}

    # Mail to any other domain goes to a human. Put in your own, or drop this rule's args to leave it to the guard.
    - name: send_email
      max_calls_per_day: 200
      args:
        to: {recipients: {domains: [example.com]}}

    - name: cancel_subscription
      require_approval: true

    # A human sees every call, and no standing grant can answer for them.
    - {name: create_payout, risk: high}
    - {name: update_bank_account, risk: high}
`;
