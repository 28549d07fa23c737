# The built-in error rules. The first rule that matches gives the class; a message that none matches is permanent.
#
# Phrases are regular expressions over whole words of the simplified message: lower case, no punctuation, CamelCase and
# snake_case codes split into words, and "can't" as "can not". These stand for what was taken out:
#   <self>  this object's id or name     <name>  any other identifier     <404>  an HTTP status
#   <url>   an address                   <login> an address for logging in
# `..` is a gap of up to eight words, and @name is a list in phrases.hcl. `missing` says whose absence the message must
# report: "this" object's, "maybe_this" one's, "another" one's, or "any".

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
    "^expected .. to be (in the range|one of|at least|at most)", "(invalid|parsing|parse) (json|yaml|error) .. eof",
    "parse error .. eof", "error decoding timeout",
    "timeout (value )?(is )?(too (large|small|long|short)|out of range)", "valid values",
    "invalid (\\w+ ){0,2}status code .. specified",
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
  class  = "permanent"
  words  = ["@lasting"]
  unless = ["ongoing one"]
}

# Rate limits and quotas share words and status codes.

rule "create-without-answer" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["@no_answer"]
  unless     = ["@lock_wait"]
}

rule "rate-limit" {
  class = "throttled"
  words = ["@rate"]
  unless = [
    "<50[24]>", "per day", "daily", "(maximum|max) number of (\\w+ ){0,2}(rules|rulesets|rate limits)",
    "(invalid|unsupported) (\\w+ ){0,3}throttling", "throttling (\\w+ ){0,3}must", "(operation|task) conflict",
  ]
}

rule "too-many-at-once" {
  class = "busy"
  words = [
    "too many (concurrent|pending|simultaneous|parallel|connections|clients|operations)",
    "concurrent (\\w+ ){0,2}(quota|limit)", "(limit|number) of concurrent",
    "only .. (simultaneously|at a time|concurrently)",
  ]
  unless = ["@server_fault", "<429>"]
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
    "can not (delete|remove|destroy|drop) (\\w+ ){1,3}with \\w+s", "is (a )?(member|part) of", "being accessed by",
    "owns (\\w+ )?objects", "reference (exists|count)", "non zero references?",
    "(belongs?|bound|attached|assigned|associated|linked) (to|with) (an?|one|another|other|some)",
    "(has|have|found|are) (\\w+ ){0,2}(active|existing|running|non deleted|remaining|live) \\w+",
    "is (the|an?) (target|source|parent|owner|origin) (of|for)", "(@dependents) (still )?(exists?|remains?|found)",
    "(@release) (all|any|its) .. (try again|retry)",
    "can not (be )?(delete|remove|destroy|drop)\\w* .. .. (rely|relies|relying|included in|present in|configured (in|on|as))",
    "in usage", "occupied", "(applied|configured|deployed|installed) (to|on|in) (an?|one|\\d+)", "there (is|are) still",
    "has (ports|rules|records|nodes|users|resources|volumes|snapshots)",
  ]
  unless = [
    "<40[13]> .. (denied|not authori[sz]ed|permission)", "access denied", "failed dependency",
    "not have (\\w+ )?permissions?",
  ]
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
    "(@naming) (is |was )?(taken|not available|unavailable)",
    "already (in use|used) (on|in|for|within) (this|your|the)", "(have|with|use) (the )?same (\\w+ )?name",
    "(database|table|index|schema|role|group|file|bucket|name|<name>) exists",
    "already (associated|a collaborator|installed|subscribed|invited)",
    "already (has|have|contains) (an? |the )?(\\w+ ){1,3}with", "operation create user failed", "needs to be imported",
    "uniqueness", "(@naming) .. already (assigned|allocated|reserved|claimed)",
    "existing \\w+ (at|named|with (the )?(same )?name)",
  ]
  unless = [
    "(operation|update|task|job|deployment) .. (in progress|running|pending)", "being (deleted|terminated)",
    "duplicate (\\w+ )?(tag|argument|attribute|parameter|field|key in|keys|element|port|object key)s?",
    "duplicate values?", "(if|whether|that|ensure|sure) .. exists", "deleted recently",
  ]
}

# Asynchronous operations that have finished and failed.

rule "operation-failed-for-good" {
  class  = "permanent"
  words  = ["@operation_failed"]
  and    = ["@mistake"]
  unless = ["@conflict"]
}

# The service's own fault may have left part of the object behind.
rule "create-failed-inside" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["polling", "long running"]
  and        = ["@unexplained"]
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

rule "create-hints-at-a-fault" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["time ?outs?", "50[0234]", "unknown error", "@gave_up"]
  and        = ["@conflict", "@wrong_state", "@invitation", "<408>"]
  unless     = ["@lock_wait"]
}

# Refusals that clear by themselves.

rule "ended-in-a-final-state" {
  class = "permanent"
  words = ["unexpected state (terminat(ed|ing)|deleted|destroyed|shutting down|cancell?ed|rejected|incompatible|rollback)"]
}

rule "passing-state" {
  class = "busy"
  words = ["unexpected state"]
}

rule "no-answer" {
  class  = "unknown_outcome"
  words  = ["@no_answer"]
  unless = ["@lock_wait"]
}

rule "identity-not-propagated" {
  class      = "not_yet_visible"
  operations = ["create", "update"]
  words = [
    "(can not|could not|unable to|failed to|not authori[sz]ed to) (be )?assumed?",
    "not authori[sz]ed to perform sts assume role on", "could not deliver test message", "invalid principals?",
    "principal .. (not found|does not exist|not valid|is invalid)", "invalid (iam )?instance profile",
    "(execution |provided |service )role .. (does not have|is not authori[sz]ed|is invalid|not valid)",
    "role .. (can not|could not) be assumed", "unable to validate the following destination", "propagat\\w+",
    "replication (delay|lag)", "eventual(ly)? consisten\\w+", "not (yet visible|visible yet|yet replicated)",
    "(recently|just) (created|enabled)", "enabled this api recently", "does not reference a valid application",
    "could not find resource \\d+ retries", "authori[sz]ed to assume", "invalid role exception",
    "invalid (iam|execution|service) role", "role (arn )?(value )?is invalid", "error in role params",
    "no associated (iam )?roles?", "(ensure|verify|check) (that )?(the |your )?(\\w+ )?role (can|has|have)",
    "invalid for create grant", "credentials in service principal profile",
    "service ?account .. (not found|does not exist)", "unknown service account", "(to be|been) replicated",
  ]
}

rule "refused-by-design" {
  class  = "permanent"
  words  = ["@by_design"]
  and    = ["@wrong_state", "condition not met", "<409>"]
  unless = ["@changing", "@invitation"]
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

rule "create-without-a-reason" {
  class      = "unknown_outcome"
  operations = ["create"]
  words      = ["@invitation"]
  unless     = ["<4\\d\\d>", "@wrong_state", "@changing", "@mistake", "conflict"]
}

rule "wrong-state" {
  class = "busy"
  words = ["@wrong_state", "@invitation"]
  unless = [
    "@denied", "(stopped|terminated|deleted|disabled|suspended|failed|archived|rollback complete) (state|status)",
    "incorrect instance state .. not in the", "invalid (argument|parameter|request|input) status code",
    "(state|status) (is |of )?(stopped|terminated|deleted|disabled|suspended|failed|archived)",
    "temporary (credentials|file|directory|password)",
  ]
}

# Status 409 with no better explanation means something else for each operation.

rule "conflict-to-retry" {
  class  = "busy"
  words  = ["<409>", "conflict( exception)?"]
  and    = ["try again", "please retry", "retry (the|your)"]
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
  unless     = ["(variable|branch|label|hook) not found"] # Only a caller who can see the project is told these.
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
    "(listing|list|getting|reading|retrieving|fetching) tags", "(route|path|url|uri|api|method) not found",
    "(found|exist) in the (directory|tenant)", "connect(ion)? string",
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

rule "new-object-is-missing" {
  class      = "not_yet_visible"
  operations = ["create"]
  words      = ["@after_the_call", "@second_step", "tags", "specified resource"]
  missing    = "maybe_this"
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
