import './shell.css';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { signIn, useSession } from '../api/session.js';
import { Loaded, Loading } from '../components/states.js';
import { Shell } from './shell.js';
import { SignIn } from './sign-in.js';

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
