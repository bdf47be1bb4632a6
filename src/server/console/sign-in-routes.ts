import type { FastifyInstance } from "fastify";
import type { Identity } from "../../client/console-messages.ts";
import { loginName } from "../../config/resources.ts";
import type { SignIns } from "../security/sign-ins.ts";

/** Without passwords there are no `signIns`, and the page names its user. */
export function mountSignInRoutes(app: FastifyInstance, signIns: SignIns | undefined): void {
  app.get(
    "/ui/api/identity",
    async ({ login }): Promise<Identity> => ({
      user: login ?? loginName() ?? "skein",
      isSignedIn: login !== undefined,
    }),
  );

  // Another site's form can send only GET and POST.
  app.put("/ui/api/sign-in", { config: { isSignIn: true } }, ({ login }, reply) => {
    if (login !== undefined) signIns?.start(reply, login);
    return reply.code(204).send();
  });

  app.delete("/ui/api/sign-in", (_request, reply) => {
    signIns?.end(reply);
    return reply.code(204).send();
  });
}
