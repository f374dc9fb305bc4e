import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'default' | 'primary' | 'danger' | 'ghost';
  size?: 'normal' | 'small';
  /** With no children, give the button an `aria-label`. */
  icon?: LucideIcon;
}

export function Button(props: ButtonProps): ReactNode {
  const { variant = 'default', size = 'normal', icon: Icon, className = '', children, ...rest } = props;
  const classes = `button button-${variant} button-${size} ${children ? '' : 'button-icon'} ${className}`;
  return (
    <button type="button" className={classes} {...rest}>
      {Icon && <Icon size={15} aria-hidden />}
      {children}
    </button>
  );
}
