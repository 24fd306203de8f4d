// Which script this is, and which life of its document.

/** `crypto.randomUUID` exists only in secure contexts. */
export function randomId(): string {
  return [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("");
}

export const instance = randomId();

let token = randomId();
let address = location.href;

export function renewToken(): void {
  token = randomId();
  address = location.href;
}

/** Compares on use, since a route change that the page makes fires no event that we can rely on. */
export function currentToken(): string {
  if (location.href !== address) renewToken();
  return token;
}
