#include <core/dialects/dialect.h>

#include <iostream>

int main() {
    using namespace matchbench;
    const Rule rule = compile(*findDialect("mqtt"), "fleet/+/battery");
    const Message message = Message::withJson("fleet/r1/battery", R"({"level": 87})");
    std::cout << nameOf(evaluate(rule, message).verdict()) << '\n';
}
