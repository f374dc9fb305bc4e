import { FlaskConical, Gauge, Inbox as InboxIcon, Route, ScrollText, Workflow } from 'lucide-react';
import { Activity } from '../views/activity/activity.js';
import { Inbox } from '../views/inbox/inbox.js';
import { Inspector } from '../views/inspector/inspector.js';
import { Overview } from '../views/overview/overview.js';
import { Playground } from '../views/playground/playground.js';
import { Runs } from '../views/runs/runs.js';

/** In the order of the navigation. Paths, here and in every `Link`, are relative to `/console`. */
export const VIEWS = [
  { name: 'Overview', href: '/', path: '/', Icon: Gauge, View: Overview },
  { name: 'Inbox', href: '/inbox', path: '/inbox/:id?', Icon: InboxIcon, View: Inbox },
  { name: 'Inspector', href: '/inspector', path: '/inspector/:id?', Icon: Workflow, View: Inspector },
  { name: 'Runs', href: '/runs', path: '/runs/:id?', Icon: Route, View: Runs },
  { name: 'Activity', href: '/activity', path: '/activity', Icon: ScrollText, View: Activity },
  { name: 'Playground', href: '/playground', path: '/playground', Icon: FlaskConical, View: Playground },
];
