# The built-in error rules. The first rule that matches gives the class; a message that none matches is permanent.
#
# Phrases are regular expressions over whole words of the simplified message: lower case, no punctuation, CamelCase and
# snake_case codes split into words, and "can't" as "can not". These stand for what was taken out:
#   <self>  this object's id or name     <name>  any other identifier     <404>  an HTTP status
#   <url>   an address                   <login> an address for logging in
# `..` is a gap of up to eight words, and @name is the list of that name. `missing` says whose absence the message must
# report: "this" object's, "maybe_this" one's, "another" one's, or "any".

# Words that the phrases below choose among.
phrases {
  after_timeout = [
    "while", "when", "waiting", "exceeded", "after", "awaiting", "expired", "reached", "occurred", "error", "exception",
    "during", "on", "for", "creating", "deleting", "updating", "reading",
  ]

  timeout_kinds = [
    "io", "handshake", "gateway", "request", "operation", "connection", "connect", "read", "write", "socket", "client",
    "response", "polling", "wait", "upstream",
  ]

  cut_off = [
    "reset", "closed", "aborted", "lost", "broken", "terminated", "dropped", "forcibly closed", "is shut down",
    "termination",
  ]

  getting = [
    "getting", "loading", "fetching", "retrieving", "refreshing", "obtaining", "resolve", "find", "load", "retrieve",
    "refresh", "obtain", "get", "fetch", "acquire",
  ]

  stems_of_change = [
    "creat", "updat", "delet", "modify", "provision", "pend", "start", "stopp", "terminat", "upgrad", "scal", "attach",
    "detach", "initiali[sz]", "configur", "migrat", "resiz", "reboot", "restart", "deploy", "process", "reconcil",
    "restor", "sync", "transition", "activat", "enabl", "disabl", "associat", "build", "sav",
  ]

  competing = [
    "another", "other", "concurrent", "conflicting", "previous", "prior", "pending", "ongoing", "running", "active",
    "simultaneous", "parallel", "competing", "incompatible", "outstanding", "in progress",
  ]

  looking = [
    "read", "reading", "retriev\\w+", "get", "getting", "fetch\\w*", "describ\\w+", "list", "listing", "refresh\\w*",
    "check", "checking", "verify\\w*", "query\\w*", "wait", "waiting", "await\\w*", "look up", "looking up", "tag",
    "tagging",
  ]

  adjusting = [
    "set", "setting", "attach\\w*", "enabl\\w+", "modify\\w*", "updat\\w+", "reboot\\w*", "start", "starting",
    "configur\\w+", "associat\\w+", "add", "adding", "put", "putting", "assign\\w*", "apply\\w*",
  ]

  joins = [
    "attachment", "association", "assignment", "member", "members", "membership", "binding", "policy", "rule", "tag",
    "tags", "config", "configuration", "settings?", "acl", "permissions?", "grant", "notification", "versioning",
    "parameter", "target",
  ]

  dependents = [
    "references?", "referrers", "attachments?", "associations?", "children", "child", "members", "bindings?",
    "endpoints", "subnets", "targets", "instances", "leases?",
  ]

  tied = [
    "attached", "associated", "assigned", "bound", "linked", "mapped", "connected", "mounted", "allocated",
  ]

  release = [
    "detach", "remove", "delete", "disassociate", "unassign", "unbind", "unlink", "release",
  ]

  naming = [
    "name", "id", "key", "identifier", "alias", "email", "username", "slug", "domain", "title", "label", "path",
  ]

  seldom_made = [
    "image", "ami", "family", "region", "location", "subscription", "version", "type", "sku", "size", "plan", "file",
    "directory", "path", "chart", "engine", "snapshot", "column", "module", "package", "pair", "extension", "parameter",
    "attribute", "field", "provider", "organization", "tenant",
  ]

  work_units = [
    "operations?", "updates?", "modifications?", "requests?", "transactions?", "tasks?", "jobs?", "deployments?",
    "changes?", "actions?", "events?", "writes?", "commits?", "process", "creation", "deletion", "upgrade", "backup",
    "transaction", "commit", "sync",
  ]

  async_jobs = [
    "operation", "job", "task", "action", "deployment", "provisioning", "activity", "workflow",
  ]

  being_changed = [
    "terminated", "modified", "updated", "created", "provisioned", "processed", "deleted", "changed", "configured",
    "deployed", "upgraded", "moved", "resized", "restored", "edited", "synchronized", "synced",
  ]
}

phrases {
  rate = [
    "throttl(ed|ing)( exception| error)?", "too many (api )?(requests|calls|updates|attempts|logins|writes)",
    "<429> .. (too many|concurrent)", "slow down",
    "rate (limit(s|er)? )?(of \\d+ |for (\\S+ ){1,4})?(is |was |still |ha\\w+ been )?(exceeded|reached|hit|exhausted)",
    "rate ?limited", "(exceed(ed|s|ing)?|hit|reached|over) (\\w+ ){0,4}rate ?limits?", "ratelimit (exceeded|reached)",
    "rate limit(ing)? (error|exception)", "(due to|because of) (\\w+ )?rate limit(s|ing)?",
    "(requests?|calls?|api|throughput) limit ((is|was|has been) )?(exceeded|reached)",
    "requests? rate (is )?too (large|high)", "too (frequent(ly)?|quickly|fast)", "abuse detection", "flow control",
    "provisioned throughput exceeded", "rate limit token", "reduce your request rate",
    "(exceeded|reached) .. (number of|limit of) (api )?(requests|calls)",
    "(quota|limit|exceed\\w*|more than|maximum) .. .. per (\\d+ )?(sec|seconds?|min|minutes?|hour)",
    "(requests?|queries|calls|operations) per (\\d+ )?(seconds?|minutes?|hour)",
  ]

  no_answer = [
    "deadline (exceeded|reached)", "timed out",
    "timeout (@after_timeout)",
    "(@timeout_kinds) time ?out",
    "^(error )?timeout", "(error|failed|<url>|<self>) timeout", "context (was |has been )?cancell?ed",
    "request (was )?cancell?ed",
    "connection (was |has been |may have been )?(@cut_off)",
    "forcibly closed", "(lost|bad|invalid|closed network) connection", "closed (the|idle) connection", "broken pipe",
    "eof", "goaway", "stream error", "transport (is closing|connection broken)", "empty (reply|response) from",
    "no response", "socket hang up", "e(connreset|timedout)", "did not (respond|complete|finish|become)",
    "(may|might) (still |or may not )?(have|be) .. (created|running|succeeded|completed|applied|in progress)",
    "outcome (is )?unknown", "(max|maximum) (wait time|polling)", "exceeded max wait", "gone away", "response was nil",
    "^waiting for rollout to finish", "took too long", "still (running|in progress|pending|creating) after",
    "^(the |your )?(operation|request|task|job) is still (running|in progress|pending)",
  ]

  server_fault = [
    "<5\\d\\d>", "internal (server|service) (error|exception|failure)", "internal failure", "bad gateway",
    "service (is )?(temporarily |currently )?unavailable", "(backend|server) error", "code unavailable",
    "upstream connect error", "no healthy upstream", "error on the server",
  ]

  unexplained = [
    "(internal|unexpected) error", "code internal", "something went wrong", "giving up after \\d+ attempt",
    "on our (end|side)",
  ]

  denied = [
    "<40[137]>", "unauthori[sz]ed", "forbidden", "denied",
    "not (authori[sz]ed|authenticated|permitted|allowed to|accessible|entitled)",
    "permissions? (to|for|on|is|are|error|required)",
    "(have|has|lacks?|lacking|missing|insufficient|required?s?|needs?|no|without|check|or|your) (\\S+ ){0,4}permissions?",
    "privileges?", "(authori[sz]ation|authentication|auth) (has )?(failed|failure|error|required)", "unauthenticated",
    "(have|has|lacks?|no|without) (\\w+ )?access", "or (the )?operation can not be performed",
    "or (you|the (user|caller)|it is|is not|not)", "insufficient (rights|scopes?|access)", "not visible to",
  ]

  setup = [
    "(@getting) (\\w+ ){0,2}credentials",
    "(can not|could not|unable to|failed to) (fetch|obtain|acquire|refresh) (\\w+ ){0,2}token", "no valid credential",
    "credentials? (file|plugin|helper|providers?|process)",
    "(invalid|bad|missing|expired|no|wrong) (credentials|api key|api token|access token|auth token)",
    "(token|session|credentials) (has |is |are )?(expired|invalid)", "expired token",
    "(error|failed|unable) (to )?(logging in|log in|login|authenticat\\w+)", "log ?in (failed|error)", "<login>",
    "(initializing|configuring|initialize|configure) (\\w+ ){0,2}provider", "provider (is )?not configured", "x509",
    "unknown authority", "no such host", "executable .. not found", "command not found", "unsupported protocol scheme",
    "kubeconfig", "(localhost|127 0 0 1|tcp 1) 80 connect connection refused",
  ]

  quota = [
    "quotas? (\\w+ |<name> ){0,3}(exceeded|reached|exhausted|violation)",
    "(exceed\\w*|additional|insufficient|over|check|out of|reached|enough) (\\w+ |<name> ){0,5}quotas?",
    "limits? (\\w+ ){0,5}(exceeded|reached)", "(exceed\\w*|reached|over) (\\w+ ){0,6}(limits?|maximum|max)",
    "(maximum|max) (allowed )?number of", "limit (increase|of \\d+)",
    "(out of|insufficient|not enough|no) (\\w+ ){0,2}(capacity|space|addresses|memory|funds|balance)", "pool exhausted",
    "not have enough resources", "stockout", "allocation failed", "sku not available", "too many \\w+",
    "upgrade your (plan|account|subscription)",
  ]

  mistake = [
    "invalid", "bad (input|request|parameter)", "malformed", "validation",
    "not (valid|supported|allowed|permitted|enabled|compatible)", "unsupported", "incompatible",
    "must (be|have|not|contain|specify|remain)", "(is|are) required", "missing required", "syntax error", "illegal",
    "overlaps?", "disallowed", "violat\\w+", "exit (code|status)", "@denied", "@quota", "not found", "does not exist",
    "already",
  ]

  changing = [
    "(@stems_of_change)ing",
    "in progress", "backing up", "maintenance", "transitional", "transient", "transitioning",
  ]

  conflict = [
    "(@competing) (\\w+ ){0,2}(@work_units)",
    "(@work_units) .. (in progress|under ?way|ongoing|is pending|are pending|already running|still running)",
    "(already|still|currently|activity|activities) in progress", "<409> .. but expected",
    "concurrent(ly)? (\\w+ )?(modif|updat|access|delet|chang)\\w+",
    "(modified|updated|changed) (concurrently|since|by another|by some\\w+)",
    "(is|are|was|currently|still) being (@being_changed)",
    "(is|are) (currently |still |already )(@changing)", "is (@changing)( |$)(please|try|retry|and|wait|$)",
    "(in|state|status|of) (an? |the |is )?(@changing) (state|status)",
    "(state|status) (is |of |from )?(\\w+ )?(@changing)", "busy",
    "(is|are|currently|temporarily|resource|object|database|config|configuration) locked", "locked by",
    "lock (is )?(held|timeout|wait|contention|conflict)",
    "(acquire|obtain|get|take|acquiring) (an? |the )?(\\w+ ){0,2}lock", "deadlock", "could not serialize",
    "serialization failure", "optimistic lock\\w*", "e ?tag", "fingerprint .. (match|invalid|stale)",
    "invalid fingerprint", "condition not met", "object has been modified",
    "(version|revision|edit|write|update) (conflict|mismatch)",
    "(stale|outdated) (\\w+ )?(version|revision|object|data)", "operation (was )?aborted", "code aborted",
    "at the same time .. (retry|try again)", "one .. at a time", "<423>",
    "concurrency (conflict|error|exception|violation)", "in transition", "pending (update|create|delete)",
    "(can not|could not|unable to|failed to) lock", "already being \\w+ed", "superseded",
  ]

  # A state that may pass, or may not.
  wrong_state = [
    "is immutable and can not be updated", "not (yet |currently )?(ready|provisioned|stable|active|idle)",
    "not (currently )?in (an? |the )?(\\w+ |<name> ){1,2}(state|status)",
    "(invalid|incorrect|conflicting|conflicted|wrong) (\\w+ ){0,3}(state|status)",
    "(state|status) (\\w+ ){0,6}does not (support|allow|permit)", "current (state|status)", "<412>", "retr[yi]able",
    "temporar(y|ily)", "at this time", "not available yet", "not yet available",
    "(try|retry) (\\w+ ){0,3}(again )?(later|shortly|in a (few|moment|while)|in \\d+|after (some|a few|a while|\\d+))",
    "wait (\\w+ |<name> ){0,8}(try again|retry|to (complete|finish))",
  ]

  lasting = [
    "(deletion|delete|termination) protection", "protected (from|against)", "scope locked", "management lock",
    "retention (policy|period|lock)", "legal hold", "(scheduled|marked) for deletion", "soft deleted",
    "(account|user) (is |has been )?(locked|suspended|disabled)", "pending deletion",
  ]

  # Facts that recovery needs besides the class.

  operation_failed = [
    "work ?request .. (failed|did not succeed)",
    "(unexpected|reached|entered|ended in|terminal|final) (\\w+ )?(state|status) (\\w+ )?(failed|failure|error|errored)",
    "(@async_jobs) ((<name>|<self>|\\d+) )?((has|was) )?(finished|completed|ended|terminated) (with|in|as) .. (failed|failure|errors?)",
    "(async|asynchronous|long running|background) (operation|job|task) .. failed",
    "(operation|job|task|action) (<name>|\\d+) (has )?failed", "polling failed .. status failed",
    "(provisioning|lifecycle|operation|job|task|failed|with|in) (state|status) (is )?failed",
    "(entered|is in|went into) (an? |the )?(failed|error) (state|status)",
  ]

  wait_timeout = [
    "(timeout|timed out) (\\w+ ){0,3}(waiting|polling|wait)",
    "(waiting|polling|wait for)( \\S+){0,40} (deadline exceeded|timed out|timeout|context (was )?cancell?ed)$",
    "operation time(d )?out", "^(error )?context deadline exceeded$", "<self> context deadline exceeded$",
    "exceeded max wait", "did not (become|complete|finish) .. (within|in time|after)",
  ]

  # The failure came from something other than the call that creates.
  after_the_call = [
    "(^|error |failed |failure |unable |not |while |when |<self> |<name> )(to |while |when |on |in |during )?(@looking)",
    "waiting (for|on|to|until)", "poll(s|ed|ing)?", "(after|post|following) (\\w+ )?(creat\\w+)",
    "(was|been|successfully|newly|just) created", "created (\\w+ |<name> |<self> ){0,3}but", "(was|been) accepted",
    "read(ing)? back", "(get|head) (request to )?<url>", "(operation name|client) (get|list)",
    "operation error (\\w+ ){1,4}(describe|get|list|head)", "unexpected state", "work ?request", "\\d+ retries",
    "@operation_failed",
  ]

  # For most types this is a second step of the create, but for `joining_types` it is the create itself.
  second_step = [
    "(^|error |failed |unable |could not )(to )?(@adjusting)",
  ]

  joining_types = [
    "(@joins)$",
  ]
}

# Things that no retry changes, whatever else the message says.

rule "provider-setup" {
  class  = "permanent"
  words  = ["@setup"]
  unless = ["@rate", "<429>", "<50[234]>", "connection reset", "(io|handshake) timeout"]
}

rule "invalid-configuration" {
  class = "permanent"
  words = [
    "conflicting configuration arguments", "invalid (attribute )?combination",
    "provider produced (an )?(inconsistent|invalid)", "time ?out \\d+ (\\w+ )?is (less|greater|more)",
    "timeouts? (\\w+ ){0,3}(must|should|can not) (be|not|exceed)", "invalid (\\w+ ){0,3}timeout",
    "^expected .. to be (in the range|one of|at least|at most)",
  ]
}

rule "not-empty" {
  class      = "permanent"
  operations = ["delete"]
  words = [
    "not empty", "non ?empty", "force (destroy|delete)", "must be forced",
    "contains (\\w+ )?(objects|images|files|data|items|resources)", "dataset .. is still in use",
  ]
}

rule "protected" {
  class = "permanent"
  words = ["@lasting"]
}

# Rate limits and quotas share words and status codes.

rule "create-without-answer" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["@no_answer"]
  unless     = ["lock (wait )?timeout"]
}

rule "rate-limit" {
  class = "throttled"
  words = ["@rate"]
  unless = [
    "per day", "daily", "(maximum|max) number of (\\w+ ){0,2}(rules|rulesets|rate limits)",
    "(invalid|unsupported) (\\w+ ){0,3}throttling", "throttling (\\w+ ){0,3}must",
  ]
}

rule "too-many-at-once" {
  class = "busy"
  words = [
    "too many (concurrent|pending|simultaneous|parallel|connections|clients|operations)",
    "concurrent (\\w+ ){0,2}(quota|limit)", "(limit|number) of concurrent",
    "only .. (simultaneously|at a time|concurrently)",
  ]
  unless = ["<5\\d\\d>", "<429>"]
}

rule "quota" {
  class = "permanent"
  words = ["@quota"]
  unless = [
    "(retry|retries|attempts|time) (limit|exceeded|reached)",
    "(max|maximum) (number of )?(retries|attempts|retry|wait)", "deadline exceeded", "timeout exceeded",
  ]
}

# Deletes that something else stands in the way of.

rule "held-by-an-operation" {
  class      = "busy"
  operations = ["delete"]
  words = [
    "(in use|used|locked) by (an|another|a running|a pending) (\\w+ )?(operation|process|task|job|transaction)",
    "in use .. .. (is|are) (currently |still )?being (created|updated|modified|deleted)",
  ]
}

rule "in-use" {
  class      = "in_use"
  operations = ["delete"]
  words = [
    "in ?use", "(being|still|is|are|currently|already) (used|referenced|referred|utili[sz]ed|consumed)",
    "(used|referenced|referred to|required|needed|held|mounted) (by|in|from|as)",
    "depend(s|ent|ents|ency|encies|ant|ants|ing)?", "delete conflict", "foreign key", "referential",
    "(has|have|with|existing|active|remaining) (\\w+ ){0,3}(@dependents)",
    "(is|are|still|currently|it|while|has|have|more) (\\w+ ){0,2}(@tied)",
    "(attached|associated|assigned|bound|linked) (to|with) .. (can not|first|before)",
    "(refers?|referring|referencing|references|pointing|points) (to )?(it|this|the|<self>)",
    "(uses?|using) (\\w+ ){0,2}(it|this|<self>)", "references? (from|to|by|exists?)", "still (an? )?members? of",
    "can not be (deleted|removed) while .. (active|exists?|present|running)", "(have|has) an? (\\w+ )?allocation",
    "still (uses?|using|has|have|contains?|holds?|owns?|refers?|references?|exists? (in|on|under))",
    "(@release) .. (first|before (deleting|removing|you))",
    "must (first )?be (\\w+ or )?(detached|removed|deleted|disassociated|unassigned)", "nested resources",
    "please (first )?(remove|delete|detach|disassociate) (all|any|the|these|those)", "used$",
    "active (connections|sessions)", "references the",
    "can not (be )?(delete|remove|destroy|drop)\\w* .. (because|as|while|since|that|which|if|when) .. (has|have|contains?|exists?|uses?|used)",
    "can not (delete|remove|destroy|drop) (\\w+ ){1,3}with \\w+s", "is (a )?(member|part) of", "is the default",
    "being accessed by", "owns (\\w+ )?objects", "reference (exists|count)", "non zero references?",
  ]
  unless = ["<40[13]> .. (denied|not authori[sz]ed|permission)", "access denied", "failed dependency"]
}

rule "name-taken" {
  class      = "exists"
  operations = ["create"]
  words = [
    "already (\\w+ )?exists?", "exists already",
    "already (been )?(taken|registered|defined|created|present|owned|own it|a member)", "(is|was|been) taken",
    "duplicated?",
    "(@naming) .. (already (in use|used|being used)|is in use|is not available|not unique|must be unique|conflicts with an existing)",
    "<self> (is )?already (in use|used)", "not unique", "unique (constraint|violation)",
    "(same|this|that) name .. exists", "exists with (the )?(same|this|that)", "there is already an?",
    "already (has|have) an? .. (name|named|called)", "name (conflict|collision|unavailable|not available|exists)",
    "(resource|object|entity|user|record|entry|key|<self>) exists", "re ?use a name", "exists (exception|error|fault)",
    "was not idempotent", "name (is )?in use", "already (in use|used) by (another|an existing) .. name",
  ]
  unless = [
    "(operation|update|task|job|deployment) .. (in progress|running|pending)", "being (deleted|terminated)",
    "duplicate (tag|value|argument|attribute|parameter|field|key in|keys|element)s?",
    "(if|whether|that|ensure|sure) .. exists",
  ]
}

# Asynchronous operations that have finished and failed.

rule "operation-failed-for-good" {
  class  = "permanent"
  words  = ["@operation_failed"]
  and    = ["@mistake"]
  unless = ["@conflict"]
}

rule "create-server-fault" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["@server_fault"]
}

rule "operation-failed" {
  class      = "busy"
  operations = ["create", "update", "delete"]
  words      = ["@operation_failed"]
}

# Sending a create twice is the costly mistake, so any sign of trouble outweighs an invitation to try again.

rule "create-unexplained" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["@unexplained"]
  unless     = ["<4\\d\\d>"]
}

rule "create-mentions-a-timeout" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["time ?out"]
  and        = ["@conflict", "@wrong_state", "<408>"]
  unless     = ["lock (wait )?timeout"]
}

# Refusals that clear by themselves.

rule "ended-in-a-final-state" {
  class = "permanent"
  words = ["unexpected state (terminated|deleted|destroyed|shutting down|cancell?ed|rejected|incompatible|rollback)"]
}

rule "passing-state" {
  class = "busy"
  words = ["unexpected state"]
}

rule "no-answer" {
  class  = "unknown_outcome"
  words  = ["@no_answer"]
  unless = ["lock (wait )?timeout"]
}

rule "identity-not-propagated" {
  class      = "not_yet_visible"
  operations = ["create", "update"]
  words = [
    "(can not|could not|unable to|failed to|not authori[sz]ed to) (be )?assumed?",
    "not authori[sz]ed to perform sts assume role on", "could not deliver test message", "invalid principals?",
    "principal .. (not found|does not exist|not valid|is invalid)", "invalid (iam )?instance profile",
    "(execution |provided |service )role .. (does not have|is not authori[sz]ed|is invalid|not valid)",
    "role .. (can not|could not) be (assumed|found)", "unable to validate the following destination", "propagat\\w+",
    "replication (delay|lag)", "eventual(ly)? consisten\\w+", "not (yet visible|visible yet|yet replicated)",
    "(recently|just) (created|enabled)", "enabled this api recently", "does not reference a valid application",
    "could not find resource \\d+ retries",
  ]
}

rule "other-operation" {
  class  = "busy"
  words  = ["@conflict"]
  unless = ["access denied", "not authori[sz]ed", "permission denied", "authori[sz]ation failed"]
}

rule "server-fault" {
  class = "unknown_outcome"
  words = [
    "@server_fault", "@unexplained", "connection refused", "no route to host", "network is unreachable",
    "server misbehaving", "name resolution", "send request failed",
  ]
  unless = ["<501>", "<4\\d\\d>"]
}

rule "too-many-requests" {
  class  = "throttled"
  words  = ["<429>", "retry after"]
  unless = ["retryable error"]
}

rule "wrong-state" {
  class = "busy"
  words = ["@wrong_state"]
  unless = [
    "@denied", "(stopped|terminated|deleted|disabled|suspended|failed|archived) (state|status)",
    "incorrect instance state .. not in the",
    "(state|status) (is |of )?(stopped|terminated|deleted|disabled|suspended|failed|archived)",
    "temporary (credentials|file|directory|password)",
  ]
}

# Status 409 with no better explanation means something else for each operation.

rule "conflict-to-retry" {
  class  = "busy"
  words  = ["<409>", "conflict( exception)?"]
  and    = ["try again", "please retry", "retry the"]
  unless = ["@mistake", "conflicts with"]
}

rule "conflict-on-create" {
  class      = "exists"
  operations = ["create"]
  words      = ["<409> conflict$", "<409>$", "conflict detected"]
  unless     = ["@mistake", "conflicts with"]
}

rule "conflict-on-delete" {
  class      = "in_use"
  operations = ["delete"]
  words      = ["<409> conflict$", "<409>$"]
  unless     = ["@mistake", "@denied"]
}

# Missing objects.

rule "hides-behind-not-found" {
  class      = "permanent"
  providers  = ["github", "gitlab", "tfe", "bitbucket"] # These services answer 404 to a caller without access.
  operations = ["read", "create"]
  words      = ["<404>", "not found", "could not resolve to"]
}

rule "may-be-hidden" {
  class = "permanent"
  words = ["@denied"]
}

rule "not-the-api" {
  class = "permanent"
  words = [
    "html", "doctype", "page not found", "on this server", "nginx", "default backend",
    "no (such )?(route|handler|endpoint) (for|found|matched|matches)", "could not route",
    "server could not find the requested resource", "no matches for kind", "api version",
  ]
}

rule "this-object-is-missing" {
  class      = "gone"
  operations = ["read"]
  missing    = "this"
  unless = [
    "in (the |a )?(local )?cache", "(whether|if) .. (exists?|found)", "(connecting|connect|connection) to",
    "(wrong|different|another) (region|account|project|tenant)",
  ]
}

rule "target-is-missing" {
  class      = "gone"
  operations = ["update"]
  missing    = "maybe_this"
}

# If what held the object is missing, so is the object. A read has to agree before it leaves the state.
rule "nothing-to-delete" {
  class      = "gone"
  operations = ["delete"]
  missing    = "any"
}

rule "reference-is-missing" {
  class      = "not_yet_visible"
  operations = ["create", "update"]
  missing    = "another"
  # These are seldom made by the run that uses them.
  unless = [
    "(@seldom_made) (id |name )?(<name> )?((was|is) )?(not found|does not exist|could not be found)",
    "(find|such|locate) (\\w+ )?(image|ami|region|location|version|type|file|directory|chart|snapshot)",
    "(loading|reading|retrieving) (zone|project|region)", "the resource <name> was not found",
    "(been|was|already) (deleted|removed)", "project (<name> )?(was )?(not found|does not exist)",
  ]
}
