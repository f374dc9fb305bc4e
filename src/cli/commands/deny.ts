import type { Command } from 'commander';
import { decisionCommand } from '../decision-command.js';

export function denyCommand(): Command {
  return decisionCommand('deny', 'any').description('refuse a waiting call, with a note for the agent');
}
