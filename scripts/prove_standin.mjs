// One job's worth of GitHub's own artifact client. prove_standin.py runs it beside the installed package.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import client from "@actions/artifact";

const [repositoryOwner, repositoryName] = process.env.GITHUB_REPOSITORY.split("/");
const workflowRunId = Number(process.env.GITHUB_RUN_ID);
const findBy = { token: process.env.TOKEN, workflowRunId, repositoryOwner, repositoryName };

const content = randomBytes(9 * 2 ** 20); // More than one block.
writeFileSync("data.bin", content);
const { id, digest } = await client.uploadArtifact("theirs", ["data.bin"], ".", { retentionDays: 3 });
await assert.rejects(client.uploadArtifact("theirs", ["README.md"], "."), /409/);
await client.uploadArtifact("spare", ["README.md"], ".");
await client.deleteArtifact("spare");

// Without `findBy` the client uses the results service; with it, the REST API.
for (const [path, options] of [["twirp", {}], ["rest", { findBy }]]) {
  const { artifacts } = await client.listArtifacts(options);
  assert.deepEqual(artifacts.map(({ name }) => name).sort(), ["ours", "theirs"]);

  const result = await client.downloadArtifact(id, { ...options, path, expectedHash: `sha256:${digest}` });
  assert.equal(result.digestMismatch, false);
  assert.ok(readFileSync(`${path}/data.bin`).equals(content));

  const { artifact } = await client.getArtifact("ours", options);
  await client.downloadArtifact(artifact.id, { ...options, path });
  assert.equal(readFileSync(`${path}/run.json`, "utf8"), "{}");
}
