import { Type } from '@sinclair/typebox';
import { type PendingApproval, PendingApprovalSchema } from '../answer.js';
import { NextSchema } from './words.js';

export const PendingListSchema = Type.Object({
  pending: Type.Array(PendingApprovalSchema),
  total: Type.Integer({ description: 'How many wait, on all pages.' }),
  next: NextSchema,
});

export interface PendingList<Args> {
  pending: PendingApproval<Args>[];
  total: number;
  next?: string;
}
