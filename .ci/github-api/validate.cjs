// Checks a log of exchanges with the GitHub stand-in against GitHub's REST description and GraphQL schema.
// An answer that a test scripted, such as an outage, is a deliberate fault and is not in the log. Its request is.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { isDeepStrictEqual } = require("node:util");
const Ajv = require("ajv");
const addFormats = require("ajv-formats");
const graphql = require("graphql");

const published = (file) => fs.readFileSync(path.join(process.env.NODE_PATH, "@octokit", file), "utf8");
const schema = graphql.buildSchema(published("graphql-schema/schema.graphql"), { assumeValid: true });
const rest = JSON.parse(published("openapi/generated/api.github.com.json"), asJsonSchema);

// OpenAPI 3.0 has its own way to say that a value may be null, and its examples hold members named like keywords.
function asJsonSchema(key, value) {
  if (key === "example" || key === "examples" || key === "discriminator") return undefined;
  if (typeof value?.nullable !== "boolean") return value;
  const { nullable, ...rest } = value;
  return nullable ? { anyOf: [{ type: "null" }, rest] } : rest;
}

const ajv = addFormats(new Ajv({ strict: false, validateSchema: false, logger: false }));
ajv.addSchema({ components: rest.components }, "rest");
const compiled = new Map();

function faultsIn(value, description, what) {
  if (!compiled.has(description)) {
    compiled.set(description, ajv.compile(JSON.parse(JSON.stringify(description).replaceAll('"#/', '"rest#/'))));
  }
  const check = compiled.get(description);
  return check(value) ? [] : [`${what}: ${ajv.errorsText(check.errors.slice(-3)).replace(/\/\d+/g, "/N")}`];
}

const resolved = (part) => (part?.$ref ? part.$ref.split("/").slice(1).reduce((at, key) => at[key], rest) : part);
const jsonSchemaOf = (part) => resolved(part)?.content?.["application/json"]?.schema;

// The most literal template comes first. Only the name of a ref or a branch may hold a slash.
const routes = Object.keys(rest.paths)
  .sort((one, other) => other.replace(/{.*?}/g, "").length - one.replace(/{.*?}/g, "").length)
  .map((template) => {
    const pattern = template.replace(/{(ref|branch)}/g, ".+").replace(/{.*?}/g, "[^/]+");
    return { template, pattern: new RegExp(`^${pattern}$`) };
  });

// Any operation can answer these, and the description lists them for only some.
const ANYWHERE = [304, 401, 403, 404];

function restFaults({ method, request, status, response }, url, template) {
  const operation = rest.paths[template]?.[method.toLowerCase()];
  if (!operation) return ["GitHub has no such operation"];
  const faults = [];

  const parameters = (operation.parameters ?? []).map(resolved);
  for (const [name, text] of url.searchParams) {
    const parameter = parameters.find((known) => known.in === "query" && known.name === name);
    if (!parameter) faults.push(`no query parameter is named ${name}`);
    else faults.push(...faultsIn(parameter.schema.type === "integer" ? Number(text) : text, parameter.schema, name));
  }

  const body = jsonSchemaOf(operation.requestBody);
  if (request !== null && !body) faults.push("the request may have no body");
  else if (request !== null || operation.requestBody?.required) {
    faults.push(...faultsIn(request, body, "the request"));
    const known = (body.anyOf?.[1] ?? body).properties ?? body.properties ?? request;
    faults.push(...Object.keys(request ?? {}).filter((name) => !(name in known)).map((name) => `${name} is no member`));
  }

  if (status === null) return faults;
  const described = operation.responses[status];
  if (!described && !ANYWHERE.includes(status)) return [...faults, `it never answers ${status}`];
  const answer = described || status === 304 ? jsonSchemaOf(described) : rest.components.schemas["basic-error"];
  return answer ? [...faults, ...faultsIn(response, answer, `the answer ${status}`)] : faults;
}

// Running the query over the answer gives the same answer back only if it has every field asked for,
// of the right type, and no other.
function graphqlFaults({ request, status, response }) {
  const document = graphql.parse(request.query);
  const invalid = graphql.validate(schema, document);
  if (invalid.length > 0) return invalid.map((error) => error.message);
  const definitions = graphql.getOperationAST(document).variableDefinitions ?? [];
  const { errors } = graphql.getVariableValues(schema, definitions, request.variables ?? {});
  if (errors) return errors.map((error) => error.message);
  if (status !== 200) return [];
  if (response.errors) return response.errors.every((error) => error.message) ? [] : ["an error has no message"];

  const result = graphql.executeSync({
    schema,
    document,
    rootValue: response.data,
    variableValues: request.variables,
    fieldResolver: (source, _arguments, _context, info) => source[info.path.key],
    typeResolver: (value, _context, _info, type) => value.__typename ?? schema.getPossibleTypes(type)[0].name,
  });
  if (result.errors) return result.errors.map((error) => `the answer: ${error.message}`);
  const same = isDeepStrictEqual(JSON.parse(JSON.stringify(result.data)), response.data);
  return same ? [] : ["the answer does not have exactly the fields that were asked for"];
}

async function main(log) {
  const faults = new Set();
  const operations = new Set();
  let count = 0;
  for await (const line of readline.createInterface({ input: fs.createReadStream(log) })) {
    const exchange = JSON.parse(line);
    const url = new URL(exchange.path, "http://stand-in.invalid");
    const template = routes.find((route) => route.pattern.test(url.pathname))?.template;
    const isGraphql = url.pathname === "/graphql";
    const name = isGraphql ? exchange.request.query.match(/\w+ \w+/)[0] : `${exchange.method} ${template ?? url.pathname}`;
    for (const fault of isGraphql ? graphqlFaults(exchange) : restFaults(exchange, url, template)) {
      faults.add(`${name}: ${fault}`);
    }
    operations.add(name);
    count += 1;
  }
  faults.forEach((fault) => console.error(fault));
  console.log(`GitHub's descriptions: ${count} exchanges of ${operations.size} operations, ${faults.size} faults`);
  process.exitCode = count === 0 || faults.size > 0 ? 1 : 0;
}

main(process.argv[2]);
