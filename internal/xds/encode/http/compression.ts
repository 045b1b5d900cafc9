// The filter for a TrafficPolicy's `compression`.
// It runs one of Envoy's compressors for each encoding that the policy lists.
//
// `HttpFilter` (filter.ts) describes it: `inGroup` goes into the filter chain of every listener, and the `on...`
// methods give the `typed_per_filter_config` for a route, a virtual host or a whole Gateway. A *slot* is an Envoy
// composite filter, which runs whichever filters a route or a virtual host gives it (composite.ts).
import { BrotliSchema } from "../../../../api/envoy/envoy/extensions/compression/brotli/compressor/v3/brotli_pb.ts";
import { GzipSchema } from "../../../../api/envoy/envoy/extensions/compression/gzip/compressor/v3/gzip_pb.ts";
import { ZstdSchema } from "../../../../api/envoy/envoy/extensions/compression/zstd/compressor/v3/zstd_pb.ts";
import { CompressorSchema } from "../../../../api/envoy/envoy/extensions/filters/http/compressor/v3/compressor_pb.ts";
import type { Compression, Shaping } from "../../../ir/shaping.ts";
import { type Extension, extension, pack } from "../common.ts";
import { runInSlot, slot } from "./composite.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";

const SLOT = slot("postern.compression");

export const COMPRESSION: HttpFilter = {
  inGroup: [SLOT],
  onRoute: compressionSettings,
  onGateway: compressionSettings,
};

/** Returns the settings for a rule or a Gateway that sets `compression`. A rule's empty list undoes the Gateway's. */
function compressionSettings({ compression }: Shaping): FilterSettings | undefined {
  return compression && { [SLOT.name]: runInSlot(compressors(compression)) };
}

const LIBRARIES = { br: BrotliSchema, gzip: GzipSchema, zstd: ZstdSchema };

function compressors({ encodings, contentTypes }: Compression): Extension[] {
  return encodings.map((encoding, index) =>
    extension(encoding, CompressorSchema, {
      compressorLibrary: { name: encoding, typedConfig: pack(LIBRARIES[encoding], {}) },
      // If the client accepts several encodings equally, the policy's first one wins.
      chooseFirst: index === 0,
      responseDirectionConfig: {
        commonConfig: { minContentLength: 256, contentType: [...contentTypes] },
        // Envoy would strip a strong ETag, and without one no client gets a 304. A weak ETag is still true of the
        // compressed bytes.
        weakenEtagOnCompress: true,
        // A partial response is a range of the uncompressed bytes, so it must stay as it is.
        uncompressibleResponseCodes: [206],
      },
    }),
  );
}
