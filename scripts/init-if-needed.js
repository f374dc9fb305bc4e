import { existsSync } from 'node:fs';
import { setUp } from '../dist/cli/init/set-up.js';
import { STARTER } from '../dist/cli/init/starter.js';
import { DEFAULT_FILES } from '../dist/policy/config/load.js';

if (!DEFAULT_FILES.some((file) => existsSync(file))) console.log(setUp('.', STARTER).join('\n'));
