// The timeouts and delays of the ADS stream between Postern and one Envoy.
// They are options so that tests can shorten them.
//
// A stream (stream.ts) sends its changes in rounds. One round is a CDS, an ECDS, an LDS and an RDS update, in that
// order, and each waits for Envoy's answer to the one before. So a route never arrives ahead of its cluster.

/** The durations that govern one stream, in milliseconds. */
export interface Timing {
  /**
   * How long a new stream waits for Envoy's first CDS request before it starts a round anyway. An Envoy that reconnects
   * while a cluster is warming sends that request up to 15 s after its others, and answering those first could send a
   * route ahead of its cluster.
   */
  readonly firstCdsRequestMs: number;
  /**
   * How long Envoy may take to read a response and ACK or NACK it. After that, the stream is closed. There has to be a
   * limit, because every resource that is deleted meanwhile stays in memory until this Envoy can be told.
   */
  readonly stallMs: number;
  /**
   * The delay between the end of the round that drops the last reference to a deleted resource, such as a cluster, and
   * the removal of that resource from Envoy. Requests that were routed by the old configuration still need it.
   */
  readonly graceMs: number;
  /**
   * How long a CDS update may go without an ACK while its clusters wait for their first active health checks, which
   * holds up the rest of the round. After that, the clusters are sent endpoints that are exempt from health checks, so
   * that they finish warming.
   */
  readonly firstHealthChecksMs: number;
  /**
   * How long the server's cache keeps the last version of a deleted resource. A state-of-the-world Envoy that
   * reconnects does not say what it holds, and may still be using a resource that was deleted while it was away, so it
   * is sent that version until its routes have been updated.
   */
  readonly rememberMs: number;
}

export const TIMING: Timing = {
  firstCdsRequestMs: 20_000,
  stallMs: 120_000,
  graceMs: 10_000,
  firstHealthChecksMs: 500,
  rememberMs: 120_000,
};
