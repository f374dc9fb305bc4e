// Loaded into each thread of a gate under test. It moves the wall clock by the milliseconds that a file holds.
const { readFileSync } = require('node:fs');

const realNow = Date.now;
Date.now = () => realNow() + Number(readFileSync(process.env.CLOCK_SHIFT_FILE, 'utf8'));
