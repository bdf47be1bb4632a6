import { X509Certificate } from "node:crypto";
import {
  checkServerIdentity,
  createSecureContext,
  rootCertificates,
  type SecureContext,
  type SecureContextOptions,
} from "node:tls";
import { certificatesIn } from "../../config/certificates.ts";
import { configurationError } from "../../config/properties.ts";
import type { TlsSettings } from "../../config/security-settings.ts";
import { fileText } from "../../config/text-file.ts";
import type { Transport } from "../../wire/cluster-client.ts";

export interface Tls {
  /** The node's key and certificates: `server` for an HTTPS server, and `context` for a single socket. */
  readonly server: SecureContextOptions;
  readonly context: SecureContext;
  readonly toOtherNodes: NonNullable<Transport["tls"]>;
}

function contextOf(server: SecureContextOptions, keystore: string): SecureContext {
  try {
    return createSecureContext(server);
  } catch (error) {
    const expected = "Expected a private key, with its password if it has one, and its certificate before any others";
    throw configurationError(keystore, `${expected} (${(error as Error).message})`);
  }
}

export function loadTls({ keystore, passphrase, truststore }: TlsSettings): Tls {
  const own = certificatesIn(keystore);
  const server = { key: fileText(keystore), cert: own.join("\n"), passphrase };
  const context = contextOf(server, keystore);
  const { fingerprint256 } = new X509Certificate(server.cert);
  const ca = truststore === undefined ? [...own, ...rootCertificates] : certificatesIn(truststore);
  return {
    server,
    context,
    toOtherNodes: {
      secureContext: createSecureContext({ ca, allowPartialTrustChain: true }),
      // A peer with this node's own certificate is trusted at any address, so pods can share one certificate.
      checkServerIdentity: (host, peer) =>
        peer.fingerprint256 === fingerprint256 ? undefined : checkServerIdentity(host, peer),
    },
  };
}
