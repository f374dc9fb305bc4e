import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { Button } from '../../components/button.js';

export function FindById(): ReactNode {
  const [, navigate] = useLocation();
  function find(form: FormData): void {
    navigate(`/inspector/${encodeURIComponent(String(form.get('id')).trim())}`);
  }
  return (
    <form className="row" action={find}>
      <input name="id" aria-label="Action id" placeholder="Find by action id" autoComplete="off" required />
      <Button type="submit" icon={Search} aria-label="Find" />
    </form>
  );
}
