import { configurationError } from "./properties.ts";
import { fileText } from "./text-file.ts";

/** The certificates in a PEM file. Node would take any other file without complaint, and then trust nobody. */
export function certificatesIn(file: string): string[] {
  if (!/\.(jks|p12|pfx)$/i.test(file)) {
    const certificates = fileText(file).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    if (certificates) return certificates;
  }
  throw configurationError(file, "Expected a PEM file, with at least one BEGIN CERTIFICATE");
}
