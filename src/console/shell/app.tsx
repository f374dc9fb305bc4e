import { Field } from '../components/button.js';
import './shell.css';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { signIn, useSession } from '../api/queries.js';
import { Button } from '../components/button.js';
import { Loaded, Loading } from '../components/layout.js';
import { Text } from '../components/text.js';
import logo from './logo.svg';
import { Shell } from './shell.js';

export function App(): ReactNode {
  const { mutate: redeem, status, error } = useMutation({ mutationFn: signIn });
  useEffect(() => {
    function redeemLink(): void {
      const code = linkCode();
      if (!code) return;
      history.replaceState(null, '', location.pathname + location.search);
      redeem({ code });
    }
    redeemLink();
    addEventListener('hashchange', redeemLink);
    return () => removeEventListener('hashchange', redeemLink);
  }, [redeem]);
  return status === 'pending' || linkCode() ? <Loading /> : <Entrance linkError={error} />;
}

function Entrance({ linkError }: { linkError: Error | null }): ReactNode {
  return (
    <Loaded query={useSession()}>
      {(session) => (session ? <Shell operator={session.operator} /> : <SignIn linkError={linkError} />)}
    </Loaded>
  );
}

/** The code of a one-time link. It is in the fragment, which reaches no server log. */
function linkCode(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get('code');
}

function SignIn({ linkError }: { linkError: Error | null }): ReactNode {
  const [token, setToken] = useState('');
  const attempt = useMutation({ mutationFn: signIn, gcTime: 0 });
  const error = attempt.isIdle ? linkError : attempt.error;
  return (
    <main className="sign-in">
      <img src={logo} alt="" width={44} height={44} />
      <h1>Sign in to Sallyport</h1>
      <form
        className="card card-body stack"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate({ token: token.trim() });
        }}
      >
        <Field
          label="Operator token"
          type="password"
          autoComplete="current-password"
          required
          autoFocus
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
        {error && (
          <p className="notice" data-tone="denied" role="alert">
            <Text>{error.message.replace(/^unauthorized: /, '')}</Text>
          </p>
        )}
        <Button type="submit" variant="primary" disabled={attempt.isPending}>
          Sign in
        </Button>
      </form>
      <p className="muted">Or open the one-time link that the gate printed when it started.</p>
    </main>
  );
}
