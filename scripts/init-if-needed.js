import { existsSync } from 'node:fs';
import { DEFAULT_FILES } from '../dist/policy/config/load.js';
import { STARTER } from '../dist/setup/presets.js';
import { setUp } from '../dist/setup/set-up.js';

if (!DEFAULT_FILES.some((file) => existsSync(file))) console.log(setUp('.', STARTER).join('\n'));
