// The library has no types of its own.
declare module "unix-crypt-td-js" {
  export default function crypt(password: number[], salt: string): string;
}
