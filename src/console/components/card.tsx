import type { ReactNode } from 'react';

interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list that runs from edge to edge. */
  flush?: boolean;
  className?: string;
  children?: ReactNode;
}

export function Card({ title, actions, flush, className = '', children }: CardProps): ReactNode {
  return (
    <section className={`card ${className}`}>
      {title && (
        <header className="card-header">
          <h2>{title}</h2>
          {actions && <div className="row">{actions}</div>}
        </header>
      )}
      {flush ? children : <div className="card-body">{children}</div>}
    </section>
  );
}
