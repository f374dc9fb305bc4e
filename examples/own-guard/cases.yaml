cases:
  - name: the currency is put in capitals
    tool: refund
    args: { amount: 19.90, paid: 50, currency: eur }
    expect: allow
  - name: no more comes back than was paid
    tool: refund
    args: { amount: 60, paid: 50, currency: EUR }
    expect: deny
    rule: guard.refunds
  - name: no mail leaves after payroll was read
    steps:
      - input: Refund the order and tell the customer.
      - { tool: refund, args: { amount: 50, paid: 50, currency: EUR }, human: approve }
      - { tool: send_email, args: { subject: Your refund } }
      - { tool: read_payroll, result: { salary: 91000 }, expect_result: allow }
      - { tool: send_email, args: { subject: Salaries }, expect: deny, rule: guard.sequence }
