openapi: 3.0.3
info:
  title: Freshet
  version: "1"
  description: Lists computed at the request, in the output topic's shape. http.md has the limits and the rules of access.
servers:
  - url: http://127.0.0.1:8470
security:
  - token: []
  - {}

paths:
  /v1/users/{id}/recommendations:
    get:
      operationId: recommendForUser
      summary: A user's list; for an unknown user, trending with `fallback` set
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/exclude"
      responses:
        "200": {$ref: "#/components/responses/List"}
        default: {$ref: "#/components/responses/Error"}
  /v1/recommendations:
    post:
      operationId: recommendForBasket
      summary: A list for a basket or an anonymous session; if no item is known, trending with `fallback` set
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Basket"}
      responses:
        "200": {$ref: "#/components/responses/List"}
        default: {$ref: "#/components/responses/Error"}
  /v1/items/{id}/neighbors:
    get:
      operationId: itemNeighbors
      summary: The most similar items; 404 for an unknown item
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/exclude"
      responses:
        "200": {$ref: "#/components/responses/List"}
        default: {$ref: "#/components/responses/Error"}
  /v1/users/{id}/neighbors:
    get:
      operationId: userNeighbors
      summary: The most similar users; 404 for an unknown user, and 409 on a large state that does not keep them
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
      responses:
        "200": {$ref: "#/components/responses/List"}
        default: {$ref: "#/components/responses/Error"}
  /v1/trending:
    get:
      operationId: trending
      summary: What is trending
      parameters:
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/exclude"
      responses:
        "200": {$ref: "#/components/responses/List"}
        default: {$ref: "#/components/responses/Error"}
  /v1/predict:
    get:
      operationId: predict
      summary: A predicted rating and an NCF score
      parameters:
        - {name: user, in: query, required: true, schema: {$ref: "#/components/schemas/Id"}}
        - {name: item, in: query, required: true, schema: {$ref: "#/components/schemas/Id"}}
      responses:
        "200":
          description: Either number is null where there is nothing to go on
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Prediction"}
        default: {$ref: "#/components/responses/Error"}
  /livez:
    get:
      operationId: liveness
      summary: Fails on a stalled loop
      security: []
      responses:
        "200": {$ref: "#/components/responses/Probe"}
        "503": {$ref: "#/components/responses/Probe"}
  /healthz:
    get:
      operationId: health
      summary: Fails on a stalled loop, a stream of rejects, or a wait for Kafka or the schema registry
      security: []
      responses:
        "200": {$ref: "#/components/responses/Probe"}
        "503": {$ref: "#/components/responses/Probe"}
  /readyz:
    get:
      operationId: readiness
      summary: Fails while the service starts, catches up, stalls or stops
      security: []
      responses:
        "200": {$ref: "#/components/responses/Probe"}
        "503": {$ref: "#/components/responses/Probe"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: The text format, version 0.0.4
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The setting http.token, if it is set"}
  parameters:
    id: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    k: {name: k, in: query, schema: {$ref: "#/components/schemas/K"}}
    offset: {name: offset, in: query, schema: {$ref: "#/components/schemas/Offset"}}
    tag: {name: tag, in: query, description: Only items with this tag, schema: {type: string}}
    exclude: {name: exclude, in: query, schema: {$ref: "#/components/schemas/Exclude"}}
  responses:
    List:
      description: Best first
      content:
        application/json:
          schema: {$ref: "#/components/schemas/List"}
    Probe:
      description: The verdict
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {type: string, enum: [ok, starting, stopping, catching_up, waiting, stalled, rejecting]}
    Error:
      description: A refusal and its cause. After a 503, try again
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
  schemas:
    Id: {type: string, minLength: 1, maxLength: 256, description: Up to 256 bytes of UTF-8}
    K: {type: integer, minimum: 1, maximum: 500, description: The length; by default recommend.k or neighbors.k}
    Offset: {type: integer, minimum: 0, maximum: 1000, default: 0, description: Entries to skip}
    Exclude: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Id"}, description: Ids to leave out}
    Basket:
      type: object
      required: [items]
      additionalProperties: false
      properties:
        items: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/Id"}, description: Oldest first}
        k: {$ref: "#/components/schemas/K"}
        offset: {$ref: "#/components/schemas/Offset"}
        tag: {type: string}
        exclude: {$ref: "#/components/schemas/Exclude"}
    List:
      type: object
      required: [kind, id, seq, list]
      properties:
        kind: {type: string, enum: [recommendations, item_neighbors, user_neighbors, trending]}
        id: {type: string, description: "The user or item; `all` for trending, and empty for a basket"}
        seq: {type: integer, format: int64, description: Input records consumed so far}
        list: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        fallback: {type: string, enum: [unknown_user, unknown_items], description: Why trending stands in}
    Entry:
      type: object
      required: [id, score]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        score: {type: number}
        support: {type: integer, description: "Of neighbours: the cells in common"}
        reason: {type: string, enum: [similar, chosen_after, peers, taste, trending, new]}
        because: {type: array, maxItems: 3, items: {$ref: "#/components/schemas/Id"}}
    Prediction:
      type: object
      required: [user, item, rating, score]
      properties:
        user: {$ref: "#/components/schemas/Id"}
        item: {$ref: "#/components/schemas/Id"}
        rating: {type: number, nullable: true}
        score: {type: number, nullable: true}
