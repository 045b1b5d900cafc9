// A DNS lookup for Node's sockets that gives no loopback or link-local address. The socket connects to the very addresses
// that were checked, so a name whose answer changes cannot get past it.
import { lookup } from "node:dns";
import type { LookupFunction } from "node:net";
import { isLocalAddress } from "../address/local.ts";

/** The error of a lookup that found nothing but local addresses. */
export class OnlyLocalAddresses extends Error {}

export const lookupWithoutLocal: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, { ...options, all: true }, (error, found) => {
    if (error) return callback(error, []);
    const allowed = found.filter(({ address }) => !isLocalAddress(address));
    const [first] = allowed;
    if (!first) return callback(new OnlyLocalAddresses(), []);
    return options.all ? callback(null, allowed) : callback(null, first.address, first.family);
  });
};
