import { randomUUID } from 'node:crypto';

/** Stands for a number that no other call has, so that no two calls have the same arguments. */
const N = '<n>';

const REFUND = ['refund', { order: `ord_${N}`, amount: 42.5, currency: 'USD', reason: 'arrived damaged' }];

/** What the load is made of, in equal parts. The policy allows all of it. */
export const MIXES = {
  hot: [REFUND],
  spread: [
    ['get_customer', { id: `cus_${N}` }],
    ['list_invoices', { customer: `cus_${N}`, status: 'open', limit: 20 }],
    ['read_calendar', { calendar: `cal_${N}`, from: '2026-03-02', to: '2026-03-09' }],
    ['search_docs', { query: `how to return order ${N}`, limit: 5 }],
    ['read_ticket', { ticket: `T-${N}` }],
    ['mcp__github__get_issue', { owner: 'acme', repo: 'shop', issue: N }],
    ['read_file', { path: `/srv/docs/page-${N}.md` }],
    ['fetch_page', { url: `https://docs.acme.test/articles/${N}` }],
    ['run_report', { report: 'sales', rows: 200, customer: `cus_${N}` }],
    [
      'post_to_slack',
      { channel: '#ops-billing', text: `Order ${N} was refunded, and the customer was told.` },
    ],
    ['create_ticket', { priority: 'normal', title: `Order ${N} is late`, labels: ['shipping', 'eu'] }],
    ['close_ticket', { ticket: `T-${N}`, resolution: 'answered' }],
    ['book_meeting', { title: `Review of order ${N}`, minutes: 30, starts: '2026-03-04T10:00:00Z' }],
    ['deploy', { environment: 'staging', service: 'shop', build: N }],
    ['send_email', { to: 'billing@acme.test', subject: `Order ${N}`, body: 'The refund is on its way.' }],
    [
      'create_invoice',
      { customer: `cus_${N}`, amount: 480, currency: 'EUR', lines: [{ sku: 'A-1', count: 4 }] },
    ],
    REFUND,
  ],
};

/** One for each way in which a rule can refuse or ask. They are not timed: they show that the policies agree. */
export const OTHER_CALLS = [
  ['drop_table', {}],
  ['mcp__github__delete_repo', {}],
  ['read_file', { path: '/srv/keys/signing.pem' }],
  ['fetch_page', { url: 'https://other.test/' }],
  ['run_report', { report: 'payroll', rows: 10 }],
  ['run_report', { report: 'sales', rows: 1001 }],
  ['post_to_slack', { channel: '#general' }],
  ['create_ticket', { priority: 'urgent' }],
  ['close_ticket', { ticket: 'all' }],
  ['book_meeting', { minutes: 240 }],
  ['deploy', { environment: 'production' }],
  ['send_email', { to: 'billing@other.test' }],
  ...['create_invoice', 'refund'].flatMap((tool) => [
    [tool, { amount: 10, currency: 'GBP' }],
    ...[0, 100, 101, 1000, 1001, 10_001].map((amount) => [tool, { amount, currency: 'USD' }]),
  ]),
  ['cancel_subscription', {}],
  ['create_payout', {}],
  ['update_bank_account', {}],
];

/** The body of an ask, with `<id>` and `<n>` still to fill in. */
export function templateOf([tool, args], fields = {}) {
  return JSON.stringify({ action_id: '<id>', tool, agent: 'support', ...fields, args });
}

export function askOf(call, n, fields) {
  return templateOf(call, fields).replace('<id>', randomUUID()).replaceAll(N, n);
}
