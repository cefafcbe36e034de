#include "core/sources/probe.h"

#include "core/dialects/dialect.h"
#include "core/explain/explanation.h"
#include "core/redis/lua/commands.h"
#include "core/sources/broker_url.h"
#include "core/sources/module_thread.h"
#include "core/text/unicode.h"

#include <QSslCertificate>

#include <algorithm>
#include <array>
#include <format>

namespace matchbench {
namespace {

struct RuleMatch {
    bool isMatch = false;
    std::string reason;
};

// What the broker did with the subscription and the test message.
struct ProbeObservation {
    std::optional<BrokerError> refusal;
    // Whether the connection reports a refused publish. Absent if nothing was published.
    std::optional<bool> reportsRefusal;
    std::optional<std::string> deliveredKey;
};

// One request that the broker's config decides.
struct ProbeStep {
    ProbeOutcome refusalOutcome;
    AccessDecision decision;
};

// Waits for the test message among any others that the subscription receives.
class ProbeSink final : public MessageSink {
public:
    // A random payload identifies the message even if the broker maps it to another key.
    void expectMessage(std::optional<std::string> key, std::string payload) {
        const std::lock_guard lock(m_mutex);
        m_expectedKey = std::move(key);
        m_expectedPayload = std::move(payload);
    }

    void addMessage(const MessageView& message) override {
        const std::lock_guard lock(m_mutex);
        const bool isRetained = std::ranges::any_of(message.metadata, [](const MetadataView& field) {
            return field.name == "retain" && field.value == "true";
        });
        if (!isRetained && m_expectedPayload == message.payload &&
            (!m_expectedKey || m_expectedKey == message.key)) {
            m_deliveredKey = message.key.value_or("");
        }
    }

    void addDroppedMessages(std::size_t /*messageCount*/) override {
        const std::lock_guard lock(m_mutex);
        m_hasDroppedMessages = true;
    }

    std::optional<std::string> getDeliveredKey() const {
        const std::lock_guard lock(m_mutex);
        return m_deliveredKey;
    }

    bool hasDroppedMessages() const {
        const std::lock_guard lock(m_mutex);
        return m_hasDroppedMessages;
    }

private:
    mutable std::mutex m_mutex;
    std::optional<std::string> m_expectedKey;
    std::optional<std::string> m_expectedPayload;
    std::optional<std::string> m_deliveredKey;
    bool m_hasDroppedMessages = false;
};

BrokerResult<RuleMatch> matchProbeRule(const ProbeRequest& request) {
    const BrokerSettings& settings = request.settings;
    if (settings.protocol == BrokerProtocol::Kafka) {
        if (settings.topic.empty()) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, "The Kafka URL must end with /TOPIC.");
        }
        const bool isMatch = request.rule == settings.topic;
        return RuleMatch{isMatch,
                         std::format("The rule {} the topic of the URL.", isMatch ? "is" : "is not")};
    }
    if (settings.protocol == BrokerProtocol::Redis) {
        const bool isMatch = matchesGlob(request.rule, request.key);
        return RuleMatch{isMatch,
                         std::format("The pattern {} the channel.", isMatch ? "matches" : "does not match")};
    }
    const Rule rule = compile(*getDefaultDialect(settings.protocol), request.rule, Semantics::Engine);
    if (const Diagnostic* error = findFirstError(rule.diagnostics)) {
        return makeBrokerError(
            BrokerErrorKind::InvalidSettings,
            std::format("The rule is not valid in {}. {}", rule.dialect->title, error->message));
    }
    const Explanation explanation = explainVerdict(rule, Message{request.key});
    const auto validateKey = rule.dialect->keySyntax->validateKey;
    if (validateKey != nullptr && !validateKey(request.key).empty()) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings, explanation.sentence);
    }
    return RuleMatch{explanation.verdict == Verdict::Match, explanation.sentence};
}

bool isPolicyForProtocol(const AccessPolicy& policy, BrokerProtocol protocol) {
    return policy.getBrokerKind() == BrokerKind::Unmodelled ||
           policy.getKeyDialect() == getDefaultDialect(protocol);
}

BrokerResult<ProbeObservation> observeBroker(const ProbeRequest& request, const std::stop_token& stopToken) {
    const BrokerSettings& settings = request.settings;
    ProbeSink sink;
    const auto connection = connectToBroker(settings, sink, stopToken);
    const auto handleError = [&](const BrokerError& error,
                                 std::string_view subject) -> BrokerResult<ProbeObservation> {
        BrokerError described = describeBrokerError(error, settings, subject);
        if (error.kind == BrokerErrorKind::RefusedSubscription) {
            return ProbeObservation{std::move(described)};
        }
        if (error.kind == BrokerErrorKind::RefusedPublish) {
            return ProbeObservation{std::move(described), true};
        }
        return std::unexpected(std::move(described));
    };
    if (!connection) {
        return handleError(connection.error(), {});
    }
    if (const auto result = (*connection)->subscribe(request.rule, stopToken); !result) {
        return handleError(result.error(), request.rule);
    }
    if (stopToken.stop_requested()) {
        return handleError({BrokerErrorKind::Cancelled}, {});
    }
    const std::string payload = request.payload.empty()
                                    ? std::format(R"({{"matchbench_probe":"{}"}})", generateRandomId(16))
                                    : request.payload;
    sink.expectMessage(request.payload.empty() ? std::nullopt : std::optional(request.key), payload);
    const auto confirmation = (*connection)->publish({request.key, payload}, stopToken);
    if (!confirmation) {
        return handleError(confirmation.error(), request.key);
    }
    const auto deadline = std::chrono::steady_clock::now() + request.deliveryTimeout;
    while (!sink.getDeliveredKey() && std::chrono::steady_clock::now() < deadline &&
           !stopToken.stop_requested()) {
        if (const auto result = (*connection)->receiveMessages(std::chrono::milliseconds(20), stopToken);
            !result && !sink.getDeliveredKey()) {
            return handleError(result.error(), request.rule);
        }
    }
    if (!sink.getDeliveredKey() && stopToken.stop_requested()) {
        return handleError({BrokerErrorKind::Cancelled}, {});
    }
    if (!sink.getDeliveredKey() && sink.hasDroppedMessages()) {
        return handleError({BrokerErrorKind::Other, "Messages were dropped, so the outcome is unknown"}, {});
    }
    return ProbeObservation{{}, *confirmation == PublishConfirmation::Accepted, sink.getDeliveredKey()};
}

bool hasClientCertificate(const BrokerSettings& settings) {
    return settings.tls.isEnabled && !settings.tls.clientCertificatePath.empty();
}

std::string readClientCommonName(const BrokerSettings& settings) {
    const QSslCertificate certificate =
        QSslCertificate::fromPath(QString::fromStdString(settings.tls.clientCertificatePath)).value(0);
    return certificate.subjectInfo(QSslCertificate::CommonName).value(0).toStdString();
}

// Whether mosquitto derives the username from the client certificate by `optionName`. The reason of a
// listener that has the option names it, and that listener differs from any other for an anonymous or an
// unlisted user.
bool usesCertificateUsername(const ProbeRequest& request, std::string_view optionName) {
    if (!request.policy || request.settings.protocol != BrokerProtocol::Mqtt ||
        !hasClientCertificate(request.settings)) {
        return false;
    }
    const std::array clients{AccessClient{}, AccessClient{.username = generateRandomId(16)}};
    return std::ranges::any_of(clients, [&](const AccessClient& client) {
        const AccessRequest accessRequest{.client = client,
                                          .action = AccessAction::Subscribe,
                                          .key = request.rule,
                                          .version = request.brokerVersion};
        return request.policy->decideAccess(accessRequest).reason.contains(optionName);
    });
}

// Returns nullopt if the broker derives a username that cannot be determined from the certificate.
std::optional<AccessClient> makeProbeClient(const ProbeRequest& request) {
    const BrokerSettings& settings = request.settings;
    AccessClient client;
    if (!settings.username.empty()) {
        client.username = settings.username;
    }
    if (settings.protocol == BrokerProtocol::Mqtt) {
        client.clientId = settings.clientId;
        if (usesCertificateUsername(request, "use_identity_as_username")) {
            client.username = readClientCommonName(settings);
        }
        if (client.username == "" || usesCertificateUsername(request, "use_subject_as_username")) {
            return std::nullopt;
        }
    } else if (settings.protocol == BrokerProtocol::Zenoh) {
        client.linkProtocol = settings.tls.isEnabled ? "tls" : "tcp";
        if (hasClientCertificate(settings)) {
            client.certCommonName = readClientCommonName(settings);
        }
    }
    return client;
}

// In the order in which the broker decides them. A refusal that the protocol does not report looks like a
// withheld message, or like a mismatch if the rule does not match.
std::vector<ProbeStep> decideProbeSteps(const ProbeRequest& request, const RuleMatch& match,
                                        bool reportsPublishRefusal) {
    std::vector<ProbeStep> steps;
    const std::optional<AccessClient> client = makeProbeClient(request);
    const auto addStep = [&](AccessAction action, ProbeOutcome refusalOutcome) {
        if (!request.policy || (refusalOutcome == ProbeOutcome::Withheld && !match.isMatch)) {
            return;
        }
        if (!client) {
            steps.push_back(
                {refusalOutcome,
                 {AccessEffect::Unknown,
                  "The username that the broker derives from the client certificate is unknown."}});
            return;
        }
        AccessRequest accessRequest{.client = *client,
                                    .action = action,
                                    .key = action == AccessAction::Subscribe ? request.rule : request.key,
                                    .version = request.brokerVersion};
        if (action == AccessAction::Receive) {
            accessRequest.subscription = request.rule;
        }
        steps.push_back({refusalOutcome, request.policy->decideAccess(accessRequest)});
    };
    addStep(AccessAction::Subscribe, request.settings.protocol == BrokerProtocol::Zenoh
                                         ? ProbeOutcome::Withheld
                                         : ProbeOutcome::SubscriptionRefused);
    addStep(AccessAction::Publish,
            reportsPublishRefusal ? ProbeOutcome::PublishRefused : ProbeOutcome::Withheld);
    addStep(AccessAction::Receive, ProbeOutcome::Withheld);
    return steps;
}

void predictOutcome(std::span<const ProbeStep> steps, const RuleMatch& match, ProbeResult& result) {
    const auto step = std::ranges::find_if(
        steps, [](const ProbeStep& candidate) { return candidate.decision.effect != AccessEffect::Allow; });
    if (step != steps.end()) {
        result.predictedOutcome =
            step->decision.effect == AccessEffect::Deny ? step->refusalOutcome : ProbeOutcome::Unknown;
        result.predictionReason = step->decision.reason;
    } else if (match.isMatch) {
        result.predictedOutcome = ProbeOutcome::Delivered;
        result.predictionReason =
            steps.empty()
                ? "The rule matches the key. Without the broker's config, no restriction is assumed."
                : "The rule matches the key, and the config allows the subscription and the message.";
    } else {
        result.predictedOutcome = ProbeOutcome::NotMatched;
        result.predictionReason = match.reason;
    }
}

void describeObservation(const ProbeRequest& request, const ProbeObservation& observation,
                         const RuleMatch& match, ProbeResult& result) {
    if (observation.refusal) {
        result.actualOutcome = observation.refusal->kind == BrokerErrorKind::RefusedSubscription
                                   ? ProbeOutcome::SubscriptionRefused
                                   : ProbeOutcome::PublishRefused;
        result.outcomeReason = observation.refusal->message;
    } else if (observation.deliveredKey) {
        result.actualOutcome = ProbeOutcome::Delivered;
        result.outcomeReason =
            std::format("The test message arrived with the key {}.", quoteExcerpt(*observation.deliveredKey));
    } else {
        result.actualOutcome = match.isMatch ? ProbeOutcome::Withheld : ProbeOutcome::NotMatched;
        result.outcomeReason = std::format(
            "The broker reported no refusal, and the test message did not arrive within {:g} s.{}",
            std::chrono::duration<double>(request.deliveryTimeout).count(),
            observation.reportsRefusal == true ? ""
                                               : " This protocol version does not report a refused publish.");
    }
}

// Returns the step that caused `outcome`, or else one that may have.
const ProbeStep* findCausingStep(std::span<const ProbeStep> steps, ProbeOutcome outcome) {
    for (const AccessEffect effect : {AccessEffect::Deny, AccessEffect::Unknown}) {
        for (const ProbeStep& step : steps) {
            if (step.refusalOutcome == outcome && step.decision.effect == effect) {
                return &step;
            }
        }
    }
    return nullptr;
}

void concludeDelivery(std::span<const ProbeStep> steps, const RuleMatch& match, ProbeResult& result) {
    if (!match.isMatch) {
        result.conclusion =
            "The broker delivered the message although the rule does not match the key. It may "
            "rename keys, or match them differently.";
    } else if (std::ranges::any_of(
                   steps, [](const ProbeStep& step) { return step.decision.effect == AccessEffect::Deny; })) {
        result.conclusion =
            "The rule works, but the config denies it. The broker may be running another config.";
    } else {
        result.conclusion = "The rule works on this broker.";
        for (const ProbeStep& step : steps) {
            // The lines of an Unknown decision may belong to another listener or version.
            if (step.decision.effect != AccessEffect::Allow) {
                continue;
            }
            for (const ConfigLine& line : step.decision.decidingLines) {
                if (std::ranges::find(result.decidingLines, line) == result.decidingLines.end()) {
                    result.decidingLines.push_back(line);
                }
            }
        }
    }
}

void concludeProbe(const ProbeRequest& request, std::span<const ProbeStep> steps, const RuleMatch& match,
                   ProbeResult& result) {
    if (result.actualOutcome == ProbeOutcome::Delivered) {
        concludeDelivery(steps, match, result);
        return;
    }
    if (result.actualOutcome == ProbeOutcome::NotMatched) {
        result.conclusion = "The rule is the cause. " + match.reason;
        return;
    }
    result.conclusion = match.isMatch ? "The broker is the cause: the rule matches the key."
                                      : "The broker refused, and the rule does not match the key either.";
    const BrokerProtocol protocol = request.settings.protocol;
    if (const ProbeStep* step = findCausingStep(steps, result.actualOutcome)) {
        result.conclusion += ' ' + step->decision.reason;
        result.decidingLines = step->decision.decidingLines;
    } else if (request.policy) {
        result.conclusion += " The config does not explain it. The broker may be running another one.";
    } else if (protocol != BrokerProtocol::Kafka && protocol != BrokerProtocol::Redis) {
        result.conclusion += " With the broker's config, the probe names the deciding line.";
    }
}

} // namespace

BrokerResult<ProbeResult> runProbe(const ProbeRequest& request, const std::stop_token& stopToken) {
    const BrokerProtocol protocol = request.settings.protocol;
    if (request.policy && !isPolicyForProtocol(*request.policy, protocol)) {
        return makeBrokerError(
            BrokerErrorKind::InvalidSettings,
            std::format("The config is not that of a broker for {}.", getProtocolInfo(protocol).title));
    }
    const auto match = matchProbeRule(request);
    if (!match) {
        return std::unexpected(match.error());
    }
    ProbeRequest completedRequest = request;
    completedRequest.settings = completeSettings(request.settings);
    const auto observation = runOnModuleThread<ProbeObservation>(
        [completedRequest](const std::stop_token& threadStopToken) {
            return observeBroker(completedRequest, threadStopToken);
        },
        request.settings, 3 * request.settings.timeout + request.deliveryTimeout, stopToken);
    if (!observation) {
        return std::unexpected(observation.error());
    }
    // The negotiated MQTT version decides whether a refused publish is visible.
    const bool reportsRefusal = observation->reportsRefusal.value_or(
        protocol != BrokerProtocol::Mqtt || request.settings.mqttVersion != MqttVersion::V311);
    const std::vector<ProbeStep> steps = decideProbeSteps(completedRequest, *match, reportsRefusal);
    ProbeResult result;
    predictOutcome(steps, *match, result);
    describeObservation(request, *observation, *match, result);
    concludeProbe(request, steps, *match, result);
    return result;
}

std::string_view getOutcomeName(ProbeOutcome outcome) {
    constexpr auto names =
        std::to_array<std::string_view>({"delivered", "subscription refused", "publish refused",
                                         "accepted and withheld", "not matched", "unknown"});
    return names[static_cast<std::size_t>(outcome)];
}

} // namespace matchbench
