import { mapping } from '../../wire/fields.js';
import { callGuard } from '../guard.js';
import { toolList } from '../tool-names.js';

export const forbiddenTool = callGuard({
  description: 'Blocks these tools, whatever their rules say.',
  options: mapping({ tools: toolList('The tools to block.') }),
  compile: () => ({ judge: () => ({ reason: 'this tool is forbidden' }) }),
});
