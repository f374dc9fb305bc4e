import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Card } from '../../components/card.js';

export function FirstSteps(): ReactNode {
  return (
    <Card title="The gate is ready, and no agent has asked yet">
      <ol className="first-steps">
        <li>
          <h3>Try your policy</h3>
          <p className="muted">See what the gate would decide for a call, and why. It changes nothing.</p>
          <Link href="/playground" className="button button-primary">
            Open the playground
          </Link>
        </li>
        <li>
          <h3>Connect an agent</h3>
          <p className="muted">Hook a coding agent, or put the gate in front of an MCP server.</p>
          <pre className="code-block">{'sallyport gate install --help\nsallyport mcp --help'}</pre>
        </li>
        <li>
          <h3>Or watch a demo</h3>
          <p className="muted">A second, temporary gate fills its own console with live traffic.</p>
          <pre className="code-block">sallyport demo --console</pre>
        </li>
      </ol>
    </Card>
  );
}
