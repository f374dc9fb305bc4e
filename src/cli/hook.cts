// Installed hooks start this file, because Node starts CommonJS faster than an ES module such as main.js.
require('./load-bundle.cjs').load('./hook.cjs');
