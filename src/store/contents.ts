/** A whole store on its way from one database to another. */

export const TABLES = ['actions', 'records', 'counters', 'receipts'] as const;

export type TableName = (typeof TABLES)[number];
export type Row = Record<string, string | number | null>;
export type RowCounts = Record<TableName, number>;

export interface Contents {
  receiptIdPrefix: string;
  /** By SQLite's column names, and one at a time. */
  rowsOf(table: TableName): Iterable<Row>;
}
