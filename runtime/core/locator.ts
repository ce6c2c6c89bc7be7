/** Where datagrams go: UDP over IPv4. Locators of other kinds are skipped when they are read. */
export interface Locator {
  /** Dotted decimal. */
  readonly address: string;
  /** The UDP port. */
  readonly port: number;
}

export function formatLocator({ address, port }: Locator): string {
  return `${address}:${port}`;
}
