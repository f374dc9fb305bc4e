import type { Command } from 'commander';
import { decisionCommand } from '../decision-command.js';

export function approveCommand(): Command {
  return decisionCommand('approve', 'the first').description('let a waiting call run, once');
}
