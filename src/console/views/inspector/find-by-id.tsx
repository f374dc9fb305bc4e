import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { actionPath } from '../../api/address.js';
import { Button } from '../../components/button.js';

export function FindById(): ReactNode {
  const [, navigate] = useLocation();
  function find(form: FormData): void {
    navigate(actionPath(String(form.get('id')).trim()));
  }
  return (
    <form className="row" action={find}>
      <input name="id" aria-label="Action id" placeholder="Find by action id" autoComplete="off" required />
      <Button type="submit" icon={Search} aria-label="Find" />
    </form>
  );
}
