import { Option } from 'commander';

export function configOption(): Option {
  return new Option('--config <file>', 'the config file (default: sallyport.yaml, then config.yaml)');
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON');
}
