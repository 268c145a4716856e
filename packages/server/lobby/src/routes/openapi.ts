// `/openapi.json`, with the names that a generated client needs.
import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { createJsonSchemaTransform, createJsonSchemaTransformObject } from 'fastify-type-provider-zod';
import { z } from 'zod';
import * as api from '#core/api';
import { Refusal } from './context.js';

type WithSchemas = { components: { schemas: Record<string, unknown> } };

/** Call it before the routes are added. */
export async function describeRoutes(app: FastifyInstance, basePath: string): Promise<void> {
  const schemaRegistry = z.registry<{ id?: string }>();
  for (const [id, schema] of Object.entries({ ...api, Refusal })) {
    // A query's fields become parameters, which cannot refer to a component.
    if (schema instanceof z.ZodObject && !id.endsWith('Query')) schemaRegistry.add(schema, { id });
  }
  const describeRoute = createJsonSchemaTransform({ schemaRegistry });
  const addComponents = createJsonSchemaTransformObject({ schemaRegistry });

  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Roomkeep', version: '1' },
      servers: [{ url: basePath || '/' }],
      components: { securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } } },
    },
    transform(route) {
      const { schema, url } = describeRoute(route);
      return { url, schema: { operationId: operationIdOf(`${route.route.method}`, url), ...schema } };
    },
    transformObject(document) {
      const described = addComponents(document);
      dropUnusedSchemas(described as WithSchemas);
      return described;
    },
  });
  app.get('/openapi.json', { schema: { hide: true } }, () => app.swagger());
}

/** For a route that names none: `GET /api/rooms/:id/stats` is `getRoomStats`. */
function operationIdOf(method: string, url: string): string {
  const path = url.replace('/api', '').replace(/s?\/:\w+/g, '');
  return method.toLowerCase() + path.replace(/[/-](\w)/g, (_, first: string) => first.toUpperCase());
}

/** Each is written once as an answer and once as an input, and few are used as both. */
function dropUnusedSchemas(document: WithSchemas): void {
  const { schemas } = document.components;
  const text = JSON.stringify(document);
  const unused = Object.keys(schemas).filter((name) => !text.includes(`"#/components/schemas/${name}"`));
  for (const name of unused) delete schemas[name];
  if (unused.length > 0) dropUnusedSchemas(document);
}
