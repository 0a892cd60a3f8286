openapi: 3.0.3
info:
  title: Freshet
  version: "1"
  description: Lists computed at the request, in the output topic's shape. http.md has the rules of access.
servers:
  - url: http://127.0.0.1:8470
security:
  - token: []
  - {}

paths:
  /v1/users/{id}/recommendations:
    get:
      operationId: recommendForUser
      summary: A scenario's list for a user; for an unknown one, `fallback` is set
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/scenario"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/params"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/context"
      responses:
        "200": {$ref: "#/components/responses/List"}
        default: {$ref: "#/components/responses/Error"}
  /v1/recommendations:
    post:
      operationId: recommendForBasket
      summary: A scenario's list for a user, a session, items or candidates; if none is known, `fallback` is set
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Request"
                - $ref: "#/components/schemas/Page"
      responses:
        "200":
          description: The list, or for a page, a list for each of its requests
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/List"
                  - {type: array, items: {$ref: "#/components/schemas/List"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/items/{id}/neighbors:
    get:
      operationId: itemNeighbors
      summary: The most similar items, and 404 for an unknown one; or a scenario's list for the item
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/scenario"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/params"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/context"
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
      summary: What is trending, or a scenario's list for nobody
      parameters:
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/scenario"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/params"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/context"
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
  /v1/items:
    get:
      operationId: findItems
      summary: The item with this id, and those whose titles have a word that starts with each word of the query
      parameters:
        - {name: q, in: query, required: true, schema: {type: string, minLength: 1, maxLength: 256}}
        - {name: k, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}}
      responses:
        "200":
          description: The best matches first
          content:
            application/json:
              schema:
                type: object
                required: [items, more]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Item"}}
                  more: {type: boolean, description: Further items may match}
        default: {$ref: "#/components/responses/Error"}
  /v1/items/{id}:
    get:
      operationId: item
      summary: An item; 404 for an unknown one
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: As the state has it now
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Item"}
        default: {$ref: "#/components/responses/Error"}
  /v1/users/{id}/events:
    get:
      operationId: userEvents
      summary: What the state holds about a user
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: An event on each line, oldest first; empty for an unknown user
          content:
            application/x-ndjson:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /v1/report:
    get:
      operationId: report
      summary: What scenarios earn, and how experiments stand
      parameters:
        - {name: days, in: query, description: Only the newest days in `by_day`, schema: {type: integer, minimum: 0, maximum: 1000000}}
      responses:
        "200":
          description: The totals of each scenario, and how each experiment stands
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        default: {$ref: "#/components/responses/Error"}
  /v1/events:
    post:
      operationId: sendEvents
      summary: Checks events and writes them to the input topic; 403 without http.accept_events
      requestBody:
        required: true
        description: One record of up to 1 MiB, as events.md describes it
        content:
          application/json:
            schema:
              oneOf:
                - {type: object, additionalProperties: true}
                - {type: array, maxItems: 10000, items: {type: object, additionalProperties: true}}
      responses:
        "202":
          description: Kafka has them all
          content:
            application/json:
              schema:
                type: object
                required: [events]
                properties:
                  events: {type: integer}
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
    scenario: {name: scenario, in: query, schema: {type: string}}
    filter: {name: filter, in: query, schema: {$ref: "#/components/schemas/Filter"}}
    time: {name: time, in: query, description: "What conditions take for `now`", schema: {type: string}}
    params:
      name: params
      in: query
      description: Each key is `params.NAME`, and gives the value of `$NAME`
      style: form
      explode: true
      schema: {type: object, additionalProperties: {type: string}, example: {params.country: DE}}
    context:
      name: context
      in: query
      description: Each key is `context.NAME`. The plain trending and neighbour lists take none
      style: form
      explode: true
      schema: {type: object, maxProperties: 16, additionalProperties: {type: string, maxLength: 128}, example: {context.country: DE}}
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
              reason: {type: string, description: Why a posted event was rejected}
  schemas:
    Id: {type: string, minLength: 1, maxLength: 256, description: Up to 256 bytes of UTF-8}
    GivenId: {oneOf: [{$ref: "#/components/schemas/Id"}, {type: integer}]}
    K: {type: integer, minimum: 1, maximum: 100000, description: "The length, up to 500 except for an audience; by default the scenario's or neighbors.k"}
    Offset: {type: integer, minimum: 0, maximum: 1000, default: 0, description: Entries to skip}
    Exclude: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Id"}, description: Ids to leave out}
    Filter: {type: string, maxLength: 8192, description: "A condition, such as `price < $most`"}
    Values:
      type: object
      additionalProperties:
        oneOf:
          - {type: string}
          - {type: number}
          - {type: boolean}
          - {type: array, maxItems: 1000, items: {oneOf: [{type: string}, {type: number}, {type: boolean}]}}
    Request:
      type: object
      description: A field that is null counts as not given, and an integer stands for its digits where a name is expected
      additionalProperties: false
      properties:
        scenario: {oneOf: [{type: string, nullable: true}, {type: integer}], default: default}
        user: {oneOf: [{type: string, nullable: true, minLength: 1, maxLength: 256}, {type: integer}]}
        session: {type: array, nullable: true, maxItems: 1000, items: {$ref: "#/components/schemas/GivenId"}, description: "The newest views, oldest first"}
        items: {type: array, nullable: true, maxItems: 200, items: {$ref: "#/components/schemas/GivenId"}, description: "The product or the cart, oldest first"}
        candidates: {type: array, nullable: true, maxItems: 5000, items: {$ref: "#/components/schemas/GivenId"}, description: Rank only these}
        filter: {type: string, nullable: true, maxLength: 8192, description: A condition}
        params:
          type: object
          nullable: true
          description: Up to 100 values
          additionalProperties:
            oneOf:
              - {type: string, nullable: true}
              - {type: number}
              - {type: boolean}
              - {type: array, maxItems: 1000, items: {oneOf: [{type: string}, {type: number}, {type: boolean}]}}
        k: {type: integer, nullable: true, minimum: 1, maximum: 100000, description: "Up to 500; with candidates 5000; for an audience 100000"}
        offset: {type: integer, nullable: true, minimum: 0, maximum: 5000, description: Up to 1000 without candidates}
        tag: {oneOf: [{type: string, nullable: true}, {type: integer}]}
        exclude: {type: array, nullable: true, maxItems: 1000, items: {$ref: "#/components/schemas/GivenId"}, description: Ids to leave out}
        time: {oneOf: [{type: string, nullable: true}, {type: number}], description: "What conditions take for `now`: a date or an epoch number"}
        context:
          type: object
          nullable: true
          description: Such as the visitor's country and device. At most 16 names may have a value. Without it, the user's last counts
          additionalProperties: {oneOf: [{type: string, nullable: true, maxLength: 128}, {type: number}, {type: boolean}]}
        boosts: {type: array, nullable: true, maxItems: 20, items: {$ref: "#/components/schemas/Boost"}}
        pins: {type: array, nullable: true, maxItems: 100, items: {$ref: "#/components/schemas/Pin"}}
    Boost:
      type: object
      additionalProperties: false
      required: [when, by]
      properties:
        when: {$ref: "#/components/schemas/Filter"}
        by: {type: number, minimum: 0.001, maximum: 1000}
    Pin:
      type: object
      additionalProperties: false
      required: [item, at]
      properties:
        item: {$ref: "#/components/schemas/GivenId"}
        at: {type: integer, minimum: 1, maximum: 1000}
    Page:
      type: array
      minItems: 1
      maxItems: 20
      items: {$ref: "#/components/schemas/Request"}
      description: Each list leaves out the products of those before it, unless it holds the user's own items
    List:
      type: object
      required: [kind, id, seq, list]
      properties:
        kind: {type: string, enum: [recommendations, item_neighbors, user_neighbors, trending]}
        id: {type: string, description: "The user or item; `all` for trending, and empty for a request without a user"}
        seq: {type: integer, format: int64, description: Input records consumed so far}
        list: {type: array, description: "Items; for user neighbours and an audience, users", items: {$ref: "#/components/schemas/Entry"}}
        scenario: {type: string, description: "The one that answered; in an experiment, the user's arm"}
        fallback: {type: string, enum: [unknown_user, unknown_items], description: There was nothing to go on}
    Entry:
      type: object
      required: [id, score]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        score: {type: number}
        support: {type: integer, description: "Of neighbours, the cells in common; of `together`, the buyers of both"}
        reason: {type: string, enum: [similar, chosen_after, peers, taste, trending, new, alike, together, again, recent, popular, pinned, boosted, explore]}
        because: {type: array, maxItems: 3, items: {$ref: "#/components/schemas/Id"}}
        fields: {$ref: "#/components/schemas/Values"}
    Prediction:
      type: object
      required: [user, item, rating, score]
      properties:
        user: {$ref: "#/components/schemas/Id"}
        item: {$ref: "#/components/schemas/Id"}
        rating: {type: number, nullable: true}
        score: {type: number, nullable: true}
    Item:
      type: object
      required: [id, title, tags, available, users, attributes]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        title: {type: string}
        tags: {type: array, items: {type: string}}
        available: {type: boolean}
        users: {type: integer}
        attributes: {$ref: "#/components/schemas/Values"}
    Outcome:
      type: object
      required: [impressions, clicks, purchases, revenue]
      properties:
        impressions: {type: integer, format: int64}
        clicks: {type: integer, format: int64}
        purchases: {type: integer, format: int64}
        revenue: {type: number, description: In the currency of the report}
        revenue_apart: {type: object, description: By the currencies that have no rate, additionalProperties: {type: number}}
    Place:
      type: object
      required: [place, impressions, clicks]
      properties:
        place: {type: integer, minimum: 1, maximum: 63, description: The last stands for later ones too}
        impressions: {type: integer, format: int64}
        clicks: {type: integer, format: int64}
    EntryCount:
      type: object
      required: [entries, explore]
      properties:
        entries: {type: integer, format: int64}
        explore: {type: integer, format: int64, description: Those with that reason}
    Measured:
      type: object
      nullable: true
      required: [value, low, high]
      properties:
        value: {type: number}
        low: {type: number, nullable: true}
        high: {type: number, nullable: true}
    Arm:
      allOf:
        - $ref: "#/components/schemas/Outcome"
        - type: object
          required: [users, share, per_user, difference, lift]
          properties:
            users: {type: integer, format: int64}
            share: {type: number}
            per_user: {type: object, description: By goal, additionalProperties: {$ref: "#/components/schemas/Measured"}}
            difference: {$ref: "#/components/schemas/Measured"}
            lift: {$ref: "#/components/schemas/Measured"}
    Experiment:
      type: object
      required: [scenario, goal, control, status, winner, verdict, arms]
      properties:
        scenario: {type: string}
        goal: {type: string, enum: [purchases, revenue, clicks]}
        control: {type: string}
        status: {type: string, enum: [running, winner, tie, uneven]}
        winner: {type: string, nullable: true}
        counts_after: {type: string, format: date-time, nullable: true}
        verdict: {type: string}
        arms: {type: object, additionalProperties: {$ref: "#/components/schemas/Arm"}}
    Report:
      type: object
      required: [seq, scenarios, experiments]
      properties:
        seq: {type: integer, format: int64}
        currency: {type: string, description: Absent if the amounts name none}
        warnings: {type: array, items: {type: string}}
        scenarios:
          type: object
          additionalProperties:
            allOf:
              - $ref: "#/components/schemas/Outcome"
              - type: object
                required: [by_day]
                properties:
                  by_day: {type: object, description: By date in UTC, additionalProperties: {$ref: "#/components/schemas/Outcome"}}
                  by_place: {type: array, description: Absent without positions, items: {$ref: "#/components/schemas/Place"}}
        exploration:
          type: object
          description: By scenario, of this instance's own lists. Absent until one has explored
          additionalProperties:
            type: object
            required: [served, published]
            properties:
              served: {$ref: "#/components/schemas/EntryCount"}
              published: {$ref: "#/components/schemas/EntryCount"}
        experiments: {type: object, additionalProperties: {$ref: "#/components/schemas/Experiment"}}
